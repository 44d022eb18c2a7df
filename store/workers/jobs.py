"""What a worker is asked to do and what it answers. An ingest with nothing new needs these and no reader."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from ...ingest.discovery import Found
from ..archive.layout import Archived
from ..archive.packs import Place

# Raise this when a reader makes different rows from the same bytes: stores then replay their archive.
READER_VERSION = 7

DAMAGED_STAMP = "damaged"
MISSING_STAMP = "missing"


class Job(NamedTuple):
    archive_folder: Path
    staging_folder: Path
    forgotten_folder: Path
    # Leave the lines that costs do not depend on for a later job.
    is_for_costs: bool
    files: Sequence[tuple[Found, Archived | None]] = ()
    # Pieces that are in the archive but not in the database.
    piece_ids: Sequence[int] = ()
    # The numbers of the lines that were left for later, by piece.
    put_off: Mapping[int, Sequence[int]] = {}
    # Where in the packs those pieces are.
    places: dict[int, list[Place]] | None = None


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
    to_blank: Sequence[int] = ()
    # The pieces whose put-off lines were read, each with whether those lines bear on costs after all.
    finished: Mapping[int, bool] = {}
