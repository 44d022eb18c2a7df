"""Copies a folder of transcripts under new ids until it has a given size.

python benchmarks/scale.py SOURCE TARGET --gigabytes 1
"""

import argparse
import re
from collections.abc import Iterator
from itertools import count
from pathlib import Path

_ID = re.compile(
    rb"[0-9a-f]{8}-[0-9a-f]{4}-[0-9a-f]{4}-[0-9a-f]{4}-[0-9a-f]{12}|\b(?:msg|req|toolu)_[\w-]{6,}"
    rb'|(?<="agentId":")[\w-]+|(?<=agent-)[\w-]{6,}(?=\.jsonl|\.meta)'
)
_MARK = b"\0"


def scale(source: Path, target: Path, byte_count: int, *, is_one_file: bool = False) -> int:
    """Writes `target/projects`, and returns its size."""
    written = 0
    for name, content in _copies(source):
        if written >= byte_count:
            break
        if is_one_file and name.suffix != ".jsonl":
            continue
        path = target / "projects" / (Path("all", "all.jsonl") if is_one_file else name)
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("ab") as file:
            written += file.write(content if content.endswith(b"\n") else content + b"\n")
    return written


def _copies(source: Path) -> Iterator[tuple[Path, bytes]]:
    paths = sorted(path for path in source.rglob("*") if path.name.endswith((".jsonl", ".meta.json")))
    if not paths:
        raise SystemExit(f"{source} holds no transcripts")
    templates = [(_marked(bytes(path.relative_to(source))), _marked(path.read_bytes())) for path in paths]
    for copy in count():
        stamp = b"%06x" % copy
        for name, content in templates:
            first, *rest = Path(name.replace(_MARK, stamp).decode()).parts
            yield Path(f"{first}-{copy}", *rest) if rest else Path(str(copy), first), content.replace(_MARK, stamp)


def _marked(text: bytes) -> bytes:
    """Marks the end of every id, where a copy puts its number. The id keeps all that made it unique."""
    return _ID.sub(lambda found: found[0] + _MARK, text.replace(_MARK, b""))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("source", type=Path)
    parser.add_argument("target", type=Path)
    parser.add_argument("--gigabytes", type=float, default=1)
    parser.add_argument("--one-file", action="store_true")
    given = parser.parse_args()
    print(scale(given.source, given.target, int(given.gigabytes * 1e9), is_one_file=given.one_file), "bytes")
