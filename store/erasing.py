"""The second half of `forget`: takes out of the store whatever the tombstones name. Safe to repeat after a kill."""

import shutil
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import PurePath

from xxhash import xxh3_64_hexdigest

from ..ingest.piece import Piece
from ..ingest.traces import session_fingerprint
from ..models.files import UNFINISHED_SUFFIX, sync_folder
from .archive.packs import is_whole, packs_in
from .archive.pieces import Archive, DamagedPieceError
from .archive.tombstones import Tombstones, read_tombstone
from .folder import StoreFolder
from .rebuild import remove_derived
from .todays_spend import drop_all_counters


def finish_forgetting(folder: StoreFolder, notify: Callable[[str], None]) -> None:
    """Call with the database closed. The next use of the store builds it anew."""
    remove_derived(folder)
    for unfinished in folder.archive.glob(f"*{UNFINISHED_SUFFIX}"):
        unfinished.unlink()
    _Eraser(folder, notify).run()
    _clear_readings(folder)
    drop_all_counters(folder.path)
    sync_folder(folder.archive)
    folder.forgetting.replace(folder.forgotten / f"{xxh3_64_hexdigest(folder.forgetting.read_bytes())}.json")


def _clear_readings(folder: StoreFolder) -> None:
    """The readings within any dates were archived, and so sifted, before the tombstone was written."""
    tombstone = read_tombstone(folder.forgetting)
    for session in folder.spool.glob("*"):
        if session_fingerprint(session.name) in tombstone.sessions and (
            tombstone.is_whole or not any(session.glob("*"))
        ):
            shutil.rmtree(session, ignore_errors=True)


class _Eraser:
    def __init__(self, folder: StoreFolder, notify: Callable[[str], None]) -> None:
        self._archive, self._notify = Archive(folder.archive), notify
        self._tombstones = Tombstones.of(folder.forgotten)
        self._tombstone = read_tombstone(folder.forgetting)

    def run(self) -> None:
        for pack in packs_in(self._archive.folder):
            # Bytes outside its known pieces cannot be searched, and so do not stay.
            if not is_whole(pack):
                self._notify(f"warning: {pack} is damaged; only its whole pieces are kept")
                self._archive.split(pack)
        by_source: dict[int, list[Piece]] = defaultdict(list)
        for piece_id in self._archive.piece_ids():
            try:
                piece = self._archive.header(piece_id)
                by_source[piece.source_id].append(piece)
            except DamagedPieceError:
                self._settle_damaged(piece_id, "")
        for pieces in by_source.values():
            self._erase_from(self._without_superseded(pieces))

    def _without_superseded(self, pieces: list[Piece]) -> list[Piece]:
        """Half a line may not say whose it is, and a longer piece has all that it has."""
        standing: list[Piece] = []
        end = -1
        for piece in sorted(pieces, key=lambda piece: (piece.start_byte, -piece.byte_count, piece.piece_id)):
            if piece.start_byte + piece.byte_count > end:
                standing.append(piece)
                end = piece.start_byte + piece.byte_count
            else:
                self._archive.remove(piece.piece_id)
        return standing

    def _erase_from(self, pieces: list[Piece]) -> None:
        digests: dict[int, str] = {}

        def intact() -> Iterator[tuple[Piece, bytes]]:
            for piece in pieces:
                try:
                    _, content = self._archive.read(piece.piece_id)
                except DamagedPieceError:
                    self._settle_damaged(piece.piece_id, piece.path)
                else:
                    digests[piece.piece_id] = xxh3_64_hexdigest(content)
                    yield piece, content

        for piece, left in self._tombstones.sift(intact()):
            if xxh3_64_hexdigest(left) != digests.pop(piece.piece_id):
                self._archive.write(piece, left)
        # Last first, so that a kill leaves the start of a file, which is dropped again.
        for piece_id in reversed(digests):
            self._archive.remove(piece_id)

    def _settle_damaged(self, piece_id: int, source: str) -> None:
        self._archive.loosen(piece_id)
        path = self._archive.path_of(piece_id)
        names = {session_fingerprint(PurePath(part).stem) for part in PurePath(source).parts}
        if piece_id in self._tombstone.pieces or not names.isdisjoint(self._tombstone.sessions):
            path.unlink()
        else:
            self._notify(f"warning: {path} is damaged and could not be searched; delete it to be sure")
