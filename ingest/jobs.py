"""What a worker is asked to do and what it answers. An ingest with nothing new needs these and no reader."""

from pathlib import Path
from typing import NamedTuple

from .discovery import Found

# Raise this when a reader makes different rows from the same bytes: stores then replay their archive.
READER_VERSION = 1

# All that costs are computed from. To skim is to read for these alone, in about half the time.
COST_TABLES = ("seen_responses", "seen_marks", "seen_prompts", "seen_totals")

PIECE_SUFFIX = ".zst"
DAMAGED_STAMP = "damaged"
MISSING_STAMP = "missing"


class Span(NamedTuple):
    """A piece that the store already has."""

    start_byte: int
    byte_count: int
    digest: str
    first_line: int
    next_line: int
    is_complete: bool


class Archived(NamedTuple):
    """What the store has of a file's latest version."""

    kind: str
    generation: int
    spans: list[Span]


class Job(NamedTuple):
    archive_folder: Path
    staging_folder: Path
    forgotten_folder: Path
    files: list[tuple[Found, Archived | None]]
    # Pieces that are in the archive but not in the database.
    piece_ids: list[int]
    is_skimming: bool = False


class Examined(NamedTuple):
    """What came of looking at one file. With no kind and no problem, it is none of ours."""

    path: str
    stamp: str
    kind: str | None = None
    new_bytes: int = 0
    problem: str | None = None


class Done(NamedTuple):
    # A JSON Lines file of rows for each table.
    staged: dict[str, Path]
    examined: list[Examined]
    # Pieces that still hold forgotten lines. Workers leave them, since others may be reading their pack.
    to_blank: tuple[int, ...] = ()


def piece_path(archive_folder: Path, piece_id: int) -> Path:
    return archive_folder / f"{piece_id:016x}{PIECE_SUFFIX}"


def piece_id_of(file_name: str) -> int | None:
    stem = file_name.removesuffix(PIECE_SUFFIX)
    return int(stem, 16) if stem != file_name and len(stem) == 16 and not stem.strip("0123456789abcdef") else None
