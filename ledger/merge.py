"""Adds the pieces of bundles to the archive: all of them, or none if any bundle is at fault."""

from collections import Counter
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

import msgspec

from ..ingest.archive import Archive, Piece
from ..ingest.sieve import Sieve
from ..sql.database import query_text
from .bundle import Bundle
from .ledger import Ledger


class Merged(NamedTuple):
    path: Path
    # By label.
    new_pieces: Counter[str]


def merge(ledger: Ledger, paths: list[Path]) -> list[Merged]:
    folder = ledger.folder
    loaded = ledger.database.rows(query_text("store/piece_ids"))[0]["piece_ids"] or ()
    archive, waiting = Archive(folder.archive), Archive(folder.staging)
    # A piece that is damaged or missing is taken again.
    held = set(archive.piece_ids()).intersection(loaded)
    folder.clear_staging()
    try:
        merged = [_stage(path, waiting, held, Sieve.of(folder.forgotten)) for path in paths]
        arrived = waiting.piece_ids()
        # Their notes of damage would keep them from being loaded.
        ledger.database.delete("files", "path", [str(archive.path_of(piece_id)) for piece_id in arrived])
        for piece_id in arrived:
            waiting.path_of(piece_id).replace(archive.path_of(piece_id))
    finally:
        folder.clear_staging()
    ledger.adopt_pieces()
    return merged


def _stage(path: Path, waiting: Archive, held: set[int], sieve: Sieve) -> Merged:
    with closing(Bundle(path)) as bundle:
        merged = Merged(bundle.path, Counter())
        for source in bundle.sources():
            has_come_home = all(_as_our_own(piece).piece_id in held for piece, _ in source)
            for piece, content in sieve.sift((piece, bundle.content(member)) for piece, member in source):
                if not has_come_home and piece.piece_id not in held:
                    waiting.write(piece, content)
                    held.add(piece.piece_id)
                    merged.new_pieces[piece.label or ""] += 1
    return merged


def _as_our_own(piece: Piece) -> Piece:
    return msgspec.structs.replace(piece, label=None, origin=None)
