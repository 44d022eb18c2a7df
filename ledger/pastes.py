"""Snapshots that have no file of their own. They go into the archive like any other input."""

from datetime import UTC, datetime
from typing import TYPE_CHECKING, NamedTuple

import msgspec
from xxhash import xxh3_64_hexdigest, xxh3_128_hexdigest

from ..ingest import recognise
from ..ingest.archive import Archive, Piece
from ..ingest.cutting import PIECE_BYTES
from ..ingest.readers import read_piece
from ..ingest.rows import Total
from ..ingest.sieve import Sieve
from ..models.errors import CostreplayError, InputError

if TYPE_CHECKING:
    from .ledger import Ledger

MOST_BYTES = 16 * PIECE_BYTES
_SHORTEST_START = 4
_CONVERSATIONS = (recognise.TRANSCRIPT, recognise.STREAM, recognise.SUBAGENT_META)
_NO_FIGURES = (
    "{origin} has no figures from /cost: it needs the line `Total cost: $…` or `Estimated cost: $…`. "
    "With a subscription, /cost may print none. The status line is always given the exact total: "
    "see `costreplay statusline --help`."
)


class Paste(NamedTuple):
    piece: Piece
    content: bytes
    totals: list[Total]


def read_paste(content: bytes, origin: str, labels: dict[str, str]) -> Paste:
    """Unlike `ingest`, this takes the screens out of any text, since the user says that they are meant."""
    kind = recognise.recognise(content[: recognise.HEAD_BYTES]) or recognise.COST_TEXT
    if kind in _CONVERSATIONS or len(content) > MOST_BYTES:
        raise InputError(f"{origin} is a transcript, or too long for a snapshot; `costreplay ingest` reads those")
    piece = piece_of("paste", kind, content, labels)
    totals = [row for row in read_piece(piece, content).rows if isinstance(row, Total) and row.reported_usd is not None]
    if not totals:
        raise CostreplayError(_NO_FIGURES.format(origin=origin))
    # Named by what it says, so that it is known again however it is spaced.
    name = xxh3_64_hexdigest(msgspec.json.encode([[total.total_id for total in totals], sorted(labels.items())]))
    return Paste(msgspec.structs.replace(piece, path=f"paste:{name}"), content, totals)


def whole_session_id(ledger: "Ledger", given: str) -> str:
    """Tables show only the start of an id. One that the store lacks may be that of a session not yet ingested."""
    matches = ledger.rows("session/matches", prefix=given)
    ids = [match["session_id"] for match in matches if match["session_id"] == given or len(given) >= _SHORTEST_START]
    if len(ids) > 1 and given not in ids:
        raise InputError(f"{matches[0]['matches']:,} sessions start with {given!r}; give more of the id")
    if not ids:
        ledger.host.notify(f"warning: the store has no session {given!r} yet; only a whole id will match one later")
    return ids[0] if ids else given


def record_paste(ledger: "Ledger", paste: Paste) -> bool:
    """False if the store has it already."""
    if ledger.rows("snapshots/known_source", source_id=paste.piece.source_id):
        return False
    archive_text(ledger, paste.piece, paste.content)
    ledger.adopt_pieces()
    return True


def piece_of(path: str, kind: str, content: bytes, tags: dict[str, str] | None = None) -> Piece:
    return Piece(
        path=path,
        kind=kind,
        generation=0,
        start_byte=0,
        byte_count=len(content),
        digest=xxh3_128_hexdigest(content),
        first_line=1,
        is_complete=True,
        modified_at=datetime.now(UTC),
        tags=tags or None,
    )


def archive_text(ledger: "Ledger", piece: Piece, content: bytes) -> None:
    """A piece that is there already keeps its time, which the database may have loaded."""
    archive = Archive(ledger.folder.archive)
    if not archive.path_of(piece.piece_id).exists():
        for kept in Sieve.of(ledger.folder.forgotten).sift([(piece, content)]):
            archive.write(*kept)
