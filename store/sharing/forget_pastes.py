"""`forget --snapshot`: works out which pastes go, and writes their tombstone."""

from datetime import datetime, timedelta

import msgspec

from ...models.errors import InputError
from ...models.screens import Pasted
from ...sql.queries import listed
from ..archive.pieces import Archive
from ..archive.texts import archive_text
from ..archive.tombstones import Tombstone, paste_fingerprint
from ..pastes import pasted_screens
from ..writer import Writer
from .forget import Plan, bury, refuse_if_more_would_go

_SHORTEST_PREFIX = 4


def plan_forgetting_pastes(writer: Writer, names: list[str]) -> list[Pasted]:
    """A paste goes whole, so this has all the screens of each that is named."""
    writer.check_every_piece()
    pasted = pasted_screens(writer)
    named = {_paste_called(pasted, name) for name in names}
    refuse_if_more_would_go(writer, Plan([], None, None))
    return [row for row in pasted if row.source_id in named]


def forget_pastes(writer: Writer, going: list[Pasted]) -> None:
    ids = listed(row.snapshot_id for row in going)
    times = [row["pasted_at"] for row in writer.rows("pastes/copies", snapshot_ids=ids)]
    times += _keep_runs(writer, ids)
    bury(writer, Tombstone(sessions=[], marks=sorted(map(paste_fingerprint, times))))


def _paste_called(pasted: list[Pasted], name: str) -> int:
    found = {row.source_id for row in pasted if row.snapshot_id.startswith(name.lower())}
    if len(name) < _SHORTEST_PREFIX:
        raise InputError(f"--snapshot {name!r}: give at least {_SHORTEST_PREFIX} characters of the id")
    if not found:
        raise InputError(f"the store has no pasted snapshot {name!r}; `costreplay snapshots --all` lists them")
    if len(found) > 1:
        raise InputError(f"{len(found)} snapshots start with {name!r}; give more of the id")
    return found.pop()


def _keep_runs(writer: Writer, snapshot_ids: str) -> list[datetime]:
    """A paste with no place in its tags would move to another run, so a copy with its place succeeds it.

    Returns the times of those that were copied.
    """
    archive, times = Archive(writer.folder.archive), list[datetime]()
    for row in writer.rows("pastes/unplaced", snapshot_ids=snapshot_ids):
        piece, content = archive.read(row["piece_id"])
        if piece.modified_at:
            tags = (piece.tags or {}) | {"repeat": str(row["rep"]), "place": str(row["place"])}
            later = piece.modified_at + timedelta(microseconds=1)
            copy = msgspec.structs.replace(piece, path=f"{piece.path}-{row['rep']}", tags=tags, modified_at=later)
            archive_text(writer.folder, copy, content)
            times.append(piece.modified_at)
    return times
