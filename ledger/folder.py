"""The layout of a store's folder, and its format version."""

import json
import shutil
from pathlib import Path

from ..ingest.disk import write_atomically
from ..models.errors import CostreplayError

# Covers everything outside the database. The database is rebuilt from the rest whenever its own shape changes.
FORMAT = 1


class StoreFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.database = path / "costreplay.duckdb"
        self.archive = path / "archive"
        self.rules = path / "rules"
        self.staging = path / "staging"
        self.lock = path / "costreplay.lock"
        self._format = path / "format.json"

    def create(self) -> None:
        """Transcripts hold secrets, so only the owner may look in."""
        if not self._format.exists():
            self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
            self.path.chmod(0o700)

    def prepare(self) -> None:
        """Call with the lock held."""
        if not self._format.exists():
            write_atomically(self._format, json.dumps({"format": FORMAT}).encode())
        self._refuse_newer_format()
        for folder in (self.archive, self.rules, self.staging):
            folder.mkdir(mode=0o700, exist_ok=True)

    def clear_staging(self) -> None:
        shutil.rmtree(self.staging, ignore_errors=True)
        self.staging.mkdir(mode=0o700, exist_ok=True)

    def _refuse_newer_format(self) -> None:
        try:
            found = int(json.loads(self._format.read_bytes())["format"])
        except (ValueError, TypeError, LookupError) as error:
            raise CostreplayError(f"{self._format} is damaged; delete it if this version wrote the store") from error
        if found > FORMAT:
            raise CostreplayError(
                f"the store in {self.path} has format {found}, and this costreplay reads up to {FORMAT}; upgrade it"
            )
