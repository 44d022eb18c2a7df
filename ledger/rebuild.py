"""The database's files around a rebuild: set aside first, and kept only if they hold what the archive has lost."""

import shutil
from collections.abc import Collection
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

import duckdb

from ..sql.database import Database, Row, query_text, remove_database
from .folder import StoreFolder

_KEPT = "costreplay.before-replay"


def set_aside(folder: StoreFolder) -> dict[int, Row] | None:
    """Returns the pieces that the database knew, or None if it cannot be read. Safe to repeat after a kill."""
    known = _pieces_in(folder.database)
    if folder.replaying.exists():
        known = _pieces_in(folder.replaying)
    elif folder.database.exists():
        folder.database.replace(folder.replaying)
    remove_database(folder.database)
    return known


def settle(folder: StoreFolder, known: Collection[int] | None, lost: Collection[int]) -> Path | None:
    """Returns where the earlier database is kept, if it is."""
    if folder.replaying.exists() and any(known is None or piece_id in known for piece_id in lost):
        return folder.replaying.replace(folder.path / f"{_KEPT}-{datetime.now(UTC):%Y%m%dT%H%M%S%f}")
    remove_database(folder.replaying)
    return None


def remove_derived(folder: StoreFolder) -> None:
    """Deleted rows stay in a database's free blocks, so nothing less gets rid of them."""
    for path in (folder.database, folder.replaying, *folder.path.glob(f"{_KEPT}*")):
        remove_database(path)
    shutil.rmtree(f"{folder.database}.tmp", ignore_errors=True)
    folder.clear_staging()


def _pieces_in(path: Path) -> dict[int, Row] | None:
    """Opening it also folds its log into it, and fails if another program holds it."""
    if not path.exists():
        return {}
    try:
        with closing(Database(path)) as database:
            return {row["piece_id"]: row for row in database.rows(query_text("store/piece_headers"))}
    except (duckdb.Error, UnicodeDecodeError):
        return None
