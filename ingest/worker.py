"""The work of one process: archive what is new in some files, and stage their rows as JSON Lines."""

import os
from collections import defaultdict
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from .archive import Archive, DamagedPieceError, Piece
from .cutting import Archived, kind_of, new_pieces, next_line
from .discovery import Found
from .readers import read_piece

_encode_lines = msgspec.json.Encoder().encode_lines


class Job(NamedTuple):
    archive_folder: Path
    staging_folder: Path
    files: list[tuple[Found, Archived | None]]
    # Pieces that are in the archive but not in the database.
    piece_ids: list[int]


class Examined(NamedTuple):
    """What came of looking at one file. With no kind and no problem, it is none of ours."""

    path: str
    stamp: str
    kind: str | None = None
    new_bytes: int = 0
    problem: str | None = None


class Done(NamedTuple):
    staged: dict[str, Path]
    examined: list[Examined]


def run_job(job: Job) -> Done:
    """Safe to repeat after a kill: a piece is named by its content, and only a finished job's rows are loaded."""
    worker = _Worker(job)
    examined = [worker.read_file(found, archived) for found, archived in job.files]
    examined += filter(None, map(worker.adopt, job.piece_ids))
    return Done(worker.staged, examined)


class _UnreadableError(Exception):
    """Keeps a fault of one source file apart from a fault of the store, which must stop the ingest."""


class _Worker:
    def __init__(self, job: Job) -> None:
        self.staged: dict[str, Path] = {}
        self._archive = Archive(job.archive_folder)
        self._stem = job.staging_folder / os.urandom(8).hex()

    def read_file(self, found: Found, archived: Archived | None) -> Examined:
        examined = Examined(found.name, found.stamp, problem=found.problem)
        try:
            for kind, piece, content in () if found.problem else _read_source(found, archived):
                examined = examined._replace(kind=kind, new_bytes=examined.new_bytes + len(content))
                if piece:
                    self._archive.write(piece, content)
                    self._stage_piece(piece, content)
        except _UnreadableError as error:
            # No stamp, so that the next ingest tries again.
            return examined._replace(stamp="", problem=f"cannot be read: {error}")
        return examined

    def adopt(self, piece_id: int) -> Examined | None:
        try:
            self._stage_piece(*self._archive.read(piece_id))
        except DamagedPieceError as error:
            return Examined(Found(str(self._archive.path_of(piece_id))).name, "damaged", problem=str(error))
        return None

    def _stage_piece(self, piece: Piece, content: bytes) -> None:
        reading = read_piece(piece, content)
        by_table: dict[str, list[Any]] = defaultdict(list)
        for row in reading.rows:
            by_table[row.table].append(row)
        by_table["pieces"].append(
            msgspec.structs.asdict(piece)
            | {
                "piece_id": piece.piece_id,
                "source_id": piece.source_id,
                "next_line": next_line(piece, content),
                "first_at": reading.first_at,
                "session_ids": sorted({row.session_id for row in reading.rows if row.session_id}),
            }
        )
        for table, rows in by_table.items():
            with self.staged.setdefault(table, self._stem.with_suffix(f".{table}")).open("ab") as file:
                file.write(_encode_lines(rows))


def _read_source(found: Found, archived: Archived | None) -> Iterator[tuple[str, Piece | None, bytes]]:
    """The file's kind if it is ours, then each new piece."""
    try:
        with open(found.path, "rb") as file:  # noqa: PTH123
            if kind := kind_of(file):
                yield kind, None, b""
                modified_at = datetime.fromtimestamp(os.fstat(file.fileno()).st_mtime, UTC)
                for piece, content in new_pieces(file, found.name, kind, modified_at, archived):
                    yield kind, piece, content
    except OSError as error:
        raise _UnreadableError(error.strerror) from error
