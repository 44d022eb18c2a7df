"""The work of one process: archive what is new in some files, and stage their rows as JSON Lines."""

import multiprocessing
import os
import signal
import threading
from collections import defaultdict
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import msgspec

from .archive import Archive, DamagedPieceError, Piece
from .cutting import kind_of, new_pieces, next_line
from .discovery import Found
from .jobs import DAMAGED_STAMP, Archived, Done, Examined, Job
from .readers import read_piece

_encode_lines = msgspec.json.Encoder().encode_lines


def serve_parent() -> None:
    """Sets up a pool's worker to leave Ctrl-C to its parent, and to end when the parent does."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    parent = multiprocessing.parent_process()

    def end_with_parent() -> None:
        if parent:
            parent.join()
            os._exit(1)

    threading.Thread(target=end_with_parent, daemon=True).start()


def run_job(job: Job) -> Done:
    """Safe to repeat after a kill: a piece is named by its content, and only a finished job's rows are loaded."""
    worker = _Worker(job)
    examined = [worker.read_file(found, archived) for found, archived in job.files]
    examined += filter(None, map(worker.adopt, job.piece_ids))
    return Done(worker.staged, examined, worker.longest_piece)


class _UnreadableError(Exception):
    """Keeps a fault of one source file apart from a fault of the store, which must stop the ingest."""


class _Worker:
    def __init__(self, job: Job) -> None:
        self.staged: dict[str, Path] = {}
        self.longest_piece = 0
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
            return Examined(Found(str(self._archive.path_of(piece_id))).name, DAMAGED_STAMP, problem=str(error))
        return None

    def _stage_piece(self, piece: Piece, content: bytes) -> None:
        self.longest_piece = max(self.longest_piece, len(content))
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
