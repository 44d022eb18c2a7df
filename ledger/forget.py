"""The first half of `forget`: works out what goes, and writes the tombstone."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

import msgspec

from ..ingest.archive import Archive, DamagedPieceError
from ..ingest.disk import sync_folder, write_atomically
from ..ingest.sieve import Tombstone, session_fingerprint
from ..ingest.traces import Trace, traced_lines
from ..models.errors import InputError
from ..sql.database import Row
from ..sql.runner import add_related_sessions
from .ledger import Ledger, Selection
from .scrub import finish_forgetting
from .spool import archive_spool

_SHORTEST_PREFIX = 4


class Plan(NamedTuple):
    """Rows of `teams/chosen_sessions`, and the dates if only a part of each goes."""

    sessions: list[Row]
    since: datetime | None
    until: datetime | None


def plan_forgetting(ledger: Ledger, session_names: list[str], selection: Selection) -> Plan:
    """A session goes if it passes all that is given: one of the names, the project and the dates."""
    archive_spool(ledger)
    named = {_session_called(ledger, name) for name in session_names}
    ledger.select(selection)
    sessions = [row for row in ledger.rows("teams/chosen_sessions") if not named or row["session_id"] in named]
    ledger.select(Selection())
    return Plan(sessions, *(moment and moment.replace(tzinfo=UTC) for moment in (selection.since, selection.until)))


def forget(ledger: Ledger, plan: Plan) -> None:
    tombstone = _tombstone(ledger, plan)
    folder = ledger.folder
    ledger.close()
    folder.forgotten.mkdir(mode=0o700, exist_ok=True)
    write_atomically(folder.forgetting, msgspec.json.encode(tombstone))
    sync_folder(folder.forgotten)
    sync_folder(folder.path)
    finish_forgetting(folder, ledger.host.notify)


def _session_called(ledger: Ledger, name: str) -> str:
    found = [row["session_id"] for row in ledger.rows("teams/sessions_starting", start=name)]
    if name in found:
        return name
    if not found or len(name) < _SHORTEST_PREFIX:
        raise InputError(f"the store has no session {name!r}; `costreplay session` lists them")
    if len(found) > 1:
        raise InputError(f"{len(found)} sessions start with {name!r}; give more of the id")
    return found[0]


def _tombstone(ledger: Ledger, plan: Plan) -> Tombstone:
    chosen = {row["session_id"] for row in plan.sessions}
    pieces = _related_pieces(ledger, chosen)
    tombstone = Tombstone(
        sessions=sorted(map(session_fingerprint, chosen)),
        since=plan.since,
        until=plan.until,
        pieces=[piece["piece_id"] for piece in pieces if chosen.intersection(piece["session_ids"])],
    )
    # As in the models, a record belongs to the session whose file starts first. A fork's copy of it is not the fork's.
    owners: dict[int, tuple[datetime, str, bool]] = {}
    latest = datetime.now(UTC)
    for started_at, trace in _traces(ledger, pieces):
        goes = trace.session_id in chosen and tombstone.covers(trace)
        claim = (started_at, trace.session_id or "", not goes)
        for mark in (*trace.marks, trace.handle) if trace.handle else trace.marks:
            owners[mark] = min(owners.get(mark, claim), claim)
        if goes and trace.logged_at:
            latest = max(latest, trace.logged_at + timedelta(milliseconds=1))
    tombstone.marks = sorted(mark for mark, (_, _, stays) in owners.items() if not stays)
    if not tombstone.is_whole:
        # What a session does from now on is kept.
        tombstone.until = min(tombstone.until or latest, latest)
    return tombstone


def _related_pieces(ledger: Ledger, sessions: set[str]) -> list[Row]:
    ledger.inputs_changed()
    ledger.database.rows("create or replace temporary table changed_sessions (session_id text)")
    ledger.database.insert("changed_sessions", ({"session_id": session} for session in sessions))
    add_related_sessions(ledger.database)
    return ledger.rows("teams/related_pieces")


def _traces(ledger: Ledger, pieces: list[Row]) -> Iterator[tuple[datetime, Trace]]:
    archive = Archive(ledger.folder.archive)
    for row in pieces:
        with suppress(DamagedPieceError):
            for line in traced_lines(*archive.read(row["piece_id"])):
                yield from ((row["started_at"], trace) for _, trace in line.parts)
