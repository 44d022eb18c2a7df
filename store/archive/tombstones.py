"""What `forget` removed, and the keeping of it out of the archive."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from functools import lru_cache
from pathlib import Path

import msgspec

from ...ingest.piece import PASTED, Piece
from ...ingest.reading import is_by_line, traced_lines
from ...ingest.traces import Line, Trace, fingerprint, session_fingerprint
from ...models.errors import CostreplayError


class Tombstone(msgspec.Struct, kw_only=True):
    """What one `forget` removed, as fingerprints. Part of the store's format."""

    sessions: list[int]
    # With either, only that part of the sessions. `until` is exclusive.
    since: datetime | None = None
    until: datetime | None = None
    # Of the records that those sessions own, to know them in forks; or of pastes that were forgotten by themselves.
    marks: list[int] = []
    # The pieces that held the sessions, for those too damaged to say so.
    pieces: list[int] = []

    @property
    def is_whole(self) -> bool:
        return self.since is None and self.until is None

    def covers(self, trace: Trace) -> bool:
        """A line with no time, such as a title or a total, may tell of any part of its session."""
        moment = trace.logged_at
        if moment is None:
            return self.is_whole or not trace.is_timeless
        return (self.since is None or self.since <= moment) and (self.until is None or moment < self.until)


def paste_fingerprint(pasted_at: datetime) -> int:
    """By its microsecond, which every copy keeps, whole or redacted, and which the same screen pasted anew lacks."""
    return fingerprint("paste", pasted_at.replace(tzinfo=UTC))


def read_tombstone(path: Path) -> Tombstone:
    try:
        return msgspec.json.decode(path.read_bytes(), type=Tombstone)
    except (msgspec.MsgspecError, UnicodeDecodeError) as error:
        raise CostreplayError(
            f"{path} is damaged; restore it, or delete it and let what it kept out be read again"
        ) from error


class Tombstones:
    """All of a store's."""

    def __init__(self, tombstones: Iterable[Tombstone]) -> None:
        self._marks: set[int] = set()
        self._by_session: dict[int, list[Tombstone]] = defaultdict(list)
        for tombstone in tombstones:
            self._marks.update(tombstone.marks, tombstone.sessions if tombstone.is_whole else ())
            for session in tombstone.sessions:
                self._by_session[session].append(tombstone)

    @staticmethod
    def of(folder: Path) -> "Tombstones":
        return _tombstones_in(tuple((path, path.stat().st_mtime_ns) for path in sorted(folder.glob("*.json"))))

    def _catches(self, trace: Trace, answered: set[int]) -> bool:
        """`answered` has the marks of results to those of the file's calls that stay, and is kept up to date."""
        tombstones = self._by_session.get(session_fingerprint(trace.session_id), ())
        strong = set(trace.marks).difference(trace.weak_marks)
        # A weak mark counts only where nothing better says whose the record is.
        marks = strong or set(trace.weak_marks) - answered
        goes = any(stone.covers(trace) for stone in tombstones) or not self._marks.isdisjoint(
            [*marks, *trace.refers_to]
        )
        (answered.difference_update if goes else answered.update)(trace.result_marks)
        return goes

    def blank(self, piece: Piece, content: bytes) -> bytes:
        """Forgotten lines become empty ones, so that the others keep their numbers."""
        return self._blank(piece, content, None, set())[0]

    def sift(self, pieces: Iterable[tuple[Piece, bytes]]) -> Iterator[tuple[Piece, bytes]]:
        """Blanks the pieces of one file, given in order. If nothing is left of it, not even its name comes through."""
        held_back: list[tuple[Piece, bytes]] = []
        session_id, is_kept, is_changed = None, not (self._by_session or self._marks), False
        answered: set[int] = set()
        for piece, content in pieces:
            left, session_id = self._blank(piece, content, session_id, answered)
            is_changed = is_changed or left != content or self._is_named_for_the_forgotten(piece)
            is_kept = is_kept or bool(left.strip()) or bool(piece.start_byte and not held_back)
            held_back.append((piece, left))
            if is_kept:
                yield from held_back
                held_back = []
        if not is_changed:
            yield from held_back

    def _is_named_for_the_forgotten(self, piece: Piece) -> bool:
        return session_fingerprint(Path(piece.path).stem) in self._by_session

    def _blank(
        self, piece: Piece, content: bytes, session_id: str | None, answered: set[int]
    ) -> tuple[bytes, str | None]:
        if piece.path.startswith(PASTED) and piece.modified_at and paste_fingerprint(piece.modified_at) in self._marks:
            return b"", None
        if not self._by_session:
            return content, None
        left: list[bytes] = []
        for line in traced_lines(piece, content, session_id):
            left.append(self._left_of(line, is_by_line(piece.kind), answered))
            session_id = line.parts[-1][1].session_id if line.parts else session_id
        return b"".join(left), session_id

    def _left_of(self, line: Line, keeps_its_number: bool, answered: set[int]) -> bytes:
        kept = [part for part, trace in line.parts if not self._catches(trace, answered)]
        if len(kept) == len(line.parts):
            return line.content
        return b"".join(kept) + (b"\n" if keeps_its_number and line.content.endswith(b"\n") else b"")


@lru_cache(maxsize=1)
def _tombstones_in(files: tuple[tuple[Path, int], ...]) -> Tombstones:
    return Tombstones(read_tombstone(path) for path, _ in files)
