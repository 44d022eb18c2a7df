"""The first half of `forget`: works out what goes, and writes the tombstone."""

import os
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

import msgspec

from ...ingest.piece import REDACTED
from ...ingest.reading import traced_lines
from ...ingest.redacted import write_redacted
from ...ingest.rows import Total
from ...ingest.traces import Trace, session_fingerprint
from ...models.errors import CostreplayError, InputError
from ...models.files import sync_folder, write_atomically
from ...models.filters import Selection
from ...models.formats import counted, listed, one_line
from ...sql.queries import Row
from ...sql.queries import listed as listed_for_sql
from ..archive.pieces import Archive, DamagedPieceError
from ..archive.texts import archive_text, piece_of
from ..archive.tombstones import Tombstone
from ..erasing import finish_forgetting
from ..lending import related_pieces
from ..rebuild import kept_databases
from ..status_readings import archive_readings
from ..writer import Writer
from .redaction import PieceRedactor

_SHORTEST_PREFIX = 4
_MOST_NAMED = 8
_NOBODY = "~000000000000"


class Plan(NamedTuple):
    """Rows of `sharing/chosen_sessions`, and the dates if only a part of each goes."""

    sessions: list[Row]
    since: datetime | None
    until: datetime | None


class _Claim(NamedTuple):
    """A session's claim to a record. As in the models, the least wins."""

    copy_rank: int
    started_at: datetime
    backgrounded_until: datetime
    session_id: str
    stays: bool


def plan_forgetting(writer: Writer, session_names: list[str], selection: Selection) -> Plan:
    """A session goes if it passes all that is given: one of the names, the project, the client and the dates."""
    archive_readings(writer.folder)
    writer.check_every_piece()
    named = {_session_called(writer, name) for name in session_names}
    members = listed_for_sql(_sessions_in(writer, selection.project, named)) if selection.project else None
    chosen = writer.rows("sharing/chosen_sessions", selection._replace(project=None), session_ids=members)
    of_client = (row for row in chosen if selection.client in (None, row["client"]))
    sessions = [row for row in of_client if not named or row["session_id"] in named]
    plan = Plan(sessions, *(moment and moment.replace(tzinfo=UTC) for moment in (selection.since, selection.until)))
    if sessions:
        refuse_if_more_would_go(writer, plan)
    return plan


def forget(writer: Writer, plan: Plan) -> None:
    tombstone = _tombstone(writer, plan)
    _keep_counters(writer, {row["session_id"] for row in plan.sessions})
    bury(writer, tombstone)


def bury(writer: Writer, tombstone: Tombstone) -> None:
    folder = writer.folder
    writer.close()
    folder.forgotten.mkdir(mode=0o700, exist_ok=True)
    write_atomically(folder.forgetting, msgspec.json.encode(tombstone))
    sync_folder(folder.forgotten)
    sync_folder(folder.path)
    finish_forgetting(folder, writer.host.notify)


def _sessions_in(writer: Writer, name: str, sessions: set[str]) -> list[str]:
    rows = writer.rows("sharing/projects_called", Selection(project=name))
    found = sorted({row["project"] for row in rows if not sessions or row["session_id"] in sessions})
    if len(found) > 1:
        raise InputError(
            f"{len(found)} projects are called {name!r}: {listed(found, _MOST_NAMED)}. "
            "Nothing was forgotten; give the whole path of the one that you mean"
        )
    # Nothing can bring a session back, so a guess is not enough to remove one.
    if spared := [row for row in rows if row["is_presumed"] and row["session_id"] not in sessions]:
        folders = listed(sorted({one_line(row["folder"], 200) for row in spared}), _MOST_NAMED)
        names = listed(sorted(one_line(row["session_id"], 40) for row in spared), _MOST_NAMED)
        writer.host.notify(
            f"keeping {counted(len(spared), 'session')} from {folders}, which only seems to have moved to this "
            f"project; `forget --session` removes them: {names}"
        )
    return [row["session_id"] for row in rows if not row["is_presumed"] or row["session_id"] in sessions]


def refuse_if_more_would_go(writer: Writer, plan: Plan) -> None:
    """Forgetting deletes every database, and one may hold the last rows of a piece that is lost."""
    going = {row["session_id"] for row in plan.sessions if plan.since is None and plan.until is None}
    lost = [row for row in writer.rows("sharing/rows_without_pieces") if not going >= {*row["session_ids"]} > set()]
    if lost:
        raise CostreplayError(
            "nothing was forgotten, because other history would go too. The archive has lost "
            f"{counted(len(lost), 'piece')} that only the database still knows, such as one of {lost[0]['path']}. "
            "Restore the archive from a backup or merge its bundle again; or give that history up with "
            "`costreplay replay`"
        )
    if kept := kept_databases(writer.folder):
        raise CostreplayError(
            f"nothing was forgotten, because {kept[0]} would go too, and it has history that the archive has lost. "
            "Delete it, or move it out of the store knowing that it may hold what you want forgotten"
        )


def _keep_counters(writer: Writer, sessions: set[str]) -> None:
    """A fork's `-p` total starts from its parent's, which would become its own spend. So the bare figures stay."""
    redactor, lines = PieceRedactor(os.urandom(16), writer.rules.active, writer.prices), list[bytes]()
    for row in writer.rows("sharing/counters"):
        if row.pop("session_id") in sessions:
            place = {"piece_id": 0, "source_id": 0, "line": len(lines) + 1, "session_id": None, "logged_at": None}
            total = msgspec.convert(place | row | {"total_id": "", "kind": "forgotten-result"}, Total)
            names = {"session_id": _NOBODY, "total_id": f"{_NOBODY}/{os.urandom(8).hex()}"}
            lines.append(write_redacted(Total, redactor.values_of(total) | names))
    if content := b"".join(lines):
        archive_text(writer.folder, piece_of(f"~{os.urandom(6).hex()}", REDACTED, content), content)


def _session_called(writer: Writer, name: str) -> str:
    found = [row["session_id"] for row in writer.rows("store/sessions_starting", start=name)]
    if name in found:
        return name
    if not found or len(name) < _SHORTEST_PREFIX:
        raise InputError(f"the store has no session {name!r}; `costreplay session` lists them")
    if len(found) > 1:
        raise InputError(f"{len(found)} sessions start with {name!r}; give more of the id")
    return found[0]


def _tombstone(writer: Writer, plan: Plan) -> Tombstone:
    chosen = {row["session_id"] for row in plan.sessions}
    pieces = related_pieces(writer, chosen)
    tombstone = Tombstone(
        sessions=sorted(map(session_fingerprint, chosen)),
        since=plan.since,
        until=plan.until,
        pieces=[piece["piece_id"] for piece in pieces if chosen.intersection(piece["session_ids"])],
    )
    claims: dict[tuple[int, str], tuple[bool, _Claim]] = {}
    latest = datetime.now(UTC)
    for file, trace in _traces(writer, pieces):
        goes, rank = trace.session_id in chosen and tombstone.covers(trace), trace.copy_rank or 0
        claim = _Claim(rank, file["started_at"], file["backgrounded_until"], trace.session_id or "", not goes)
        # The first release's bundles lack the marks of a copy, so the session's other files speak first.
        ranked = (file["is_redacted"] and not rank, claim)
        for mark in (*trace.marks, trace.handle) if trace.handle else trace.marks:
            claims[mark, claim.session_id] = min(claims.get((mark, claim.session_id), ranked), ranked)
        if goes and trace.logged_at:
            latest = max(latest, trace.logged_at + timedelta(milliseconds=1))
    owners: dict[int, _Claim] = {}
    for (mark, _), (_, claim) in claims.items():
        owners[mark] = min(owners.get(mark, claim), claim)
    tombstone.marks = sorted(mark for mark, owner in owners.items() if not owner.stays)
    if not tombstone.is_whole:
        # What a session does from now on is kept.
        tombstone.until = min(tombstone.until or latest, latest)
    return tombstone


def _traces(writer: Writer, pieces: list[Row]) -> Iterator[tuple[Row, Trace]]:
    archive = Archive(writer.folder.archive)
    for row in pieces:
        with suppress(DamagedPieceError):
            for line in traced_lines(*archive.read(row["piece_id"])):
                yield from ((row, trace) for _, trace in line.parts)
