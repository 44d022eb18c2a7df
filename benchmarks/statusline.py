"""Times `costreplay statusline` against Python's own start. Run it as `python benchmarks/statusline.py`."""

import compileall
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from datetime import UTC, datetime
from importlib.util import find_spec
from pathlib import Path
from statistics import median
from typing import Any

LIMIT_MS = 50
ROUNDS = 100


def statuses(scratch: Path) -> dict[str, dict[str, Any]]:
    """A client that says how warm its cache is, and an old one whose transcript must be read."""
    now = datetime.now(UTC).isoformat()
    usage = {"cache_read_input_tokens": 90_000, "cache_creation_input_tokens": 1000}
    turn = [
        {"type": "user", "timestamp": now, "message": {"content": "x" * 5000}},
        {"type": "assistant", "timestamp": now, "message": {"usage": usage}},
    ]
    transcript = scratch / "transcript.jsonl"
    transcript.write_text("".join(f"{json.dumps(record)}\n" for record in turn) * 2000)
    status = {"session_id": "s1", "model": {"id": "claude-sonnet-4-6"}, "cost": {"total_cost_usd": 1.25}}
    cache = {"warm": True, "ttl": "5m", "expires_at": time.time() + 300, "recache_tokens_if_cold": 91_000}
    return {
        "new client": status | {"prompt_cache": cache},
        "old client": status | {"transcript_path": str(transcript)},
    }


def milliseconds(command: list[str], status: dict[str, Any], home: Path) -> float:
    """Each run starts with no store, which is the slowest case."""
    shutil.rmtree(home, ignore_errors=True)
    # With no store named, the default one has to be looked up as well.
    environment = {"PATH": os.environ["PATH"], "HOME": str(home), "CLAUDE_CONFIG_DIR": str(home / ".claude")}
    start = time.perf_counter()
    subprocess.run(command, input=json.dumps(status).encode(), env=environment, check=True, capture_output=True)
    return 1000 * (time.perf_counter() - start)


def main() -> None:
    package = find_spec("costreplay")
    assert package is not None
    compileall.compile_dir(Path(package.origin or "").parent, maxlevels=1, quiet=2)
    added: list[float] = []
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        commands = [sys.executable, "-c", "pass"], [str(Path(sys.executable).with_name("costreplay")), "statusline"]
        for name, status in statuses(scratch).items():
            # In turn, so that a change in the machine's speed falls on both.
            rounds = [[milliseconds(command, status, scratch / "home") for command in commands] for _ in range(ROUNDS)]
            added.append(median(ours - python for python, ours in rounds))
            print(f"{name}: {added[-1]:.0f} ms over Python's {median(python for python, _ in rounds):.0f} ms")
    sys.exit(max(added) >= LIMIT_MS)


if __name__ == "__main__":
    main()
