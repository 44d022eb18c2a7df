"""Keeps the generator away from the transcripts, store and settings of whoever runs it."""

import os
import tempfile
from collections.abc import Generator
from contextlib import chdir, contextmanager
from pathlib import Path
from unittest.mock import patch

# All other variables are dropped, since some name folders to read, a time zone or a terminal's width.
_KEPT = ("PATH", "SYSTEMROOT", "LD_LIBRARY_PATH", "TMPDIR", "TEMP")


@contextmanager
def scratch_home() -> Generator[None]:
    """An empty home, which is also the current folder."""
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        home = Path(folder)
        environment = {name: os.environ[name] for name in _KEPT if name in os.environ} | {
            "HOME": folder,
            "USERPROFILE": folder,
            "CLAUDE_CONFIG_DIR": str(home / ".claude"),
            "CODEX_HOME": str(home / ".codex"),
            "COSTREPLAY_STORE": str(home / "store"),
        }
        with patch.dict(os.environ, environment, clear=True):
            yield
