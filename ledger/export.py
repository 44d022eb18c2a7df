"""Writes a store's views as Parquet, and its archive as a bundle."""

import os
import platform
import shutil
from collections.abc import Iterator
from hashlib import blake2b
from pathlib import Path
from typing import NamedTuple

import msgspec

from ..ingest.archive import Archive, DamagedPieceError, Piece
from ..ingest.disk import replacing, write_atomically
from ..ingest.healing import heal
from ..models.errors import InputError
from ..sql.runner import model_files, read_model
from . import bundle
from .folder import StoreFolder
from .ledger import Ledger, open_ledger
from .merge import merge
from .prices import USER_FILE
from .redaction import PieceRedactor


class Exported(NamedTuple):
    label: str
    bundle: Path
    views: list[str]


def export(ledger: Ledger, target: Path, label: str | None, *, redact: bool) -> Exported:
    if label is not None and not bundle.LABEL.fullmatch(label):
        raise InputError(f"--label {label!r}: use up to 64 letters, digits, spaces and . @ + ' - _")
    target = target.expanduser().absolute()
    if target.resolve().is_relative_to(ledger.folder.path.resolve()):
        raise InputError(f"{target} is inside the store; name a folder elsewhere")
    if target.exists() and not target.is_dir():
        raise InputError(f"{target} is a file; name a folder to write into")
    target.mkdir(mode=0o777 if redact else 0o700, parents=True, exist_ok=True)
    secret = _secret(ledger.folder)
    redactor = PieceRedactor(secret, ledger.rules.active, ledger.prices) if redact else None
    label = label or (redactor.stand_in(_machine()) if redactor else _machine())
    pieces = _labelled_pieces(ledger, label, secret)
    path = target / bundle.FILE_NAME
    bundle.write_bundle(path, label, redact, (redactor.redact(*piece) for piece in pieces) if redactor else pieces)
    return Exported(label, path, _write_views_of(path, ledger) if redact else _write_views(ledger, target))


def _machine() -> str:
    found = bundle.LABEL.match(platform.node().partition(".")[0])
    return found[0] if found else "unnamed"


def _secret(folder: StoreFolder) -> bytes:
    """Kept, so that a text gets the same stand-in in every export, and never exported, so that none can be guessed."""
    if not folder.secret.exists():
        write_atomically(folder.secret, os.urandom(32))
    return blake2b(folder.secret.read_bytes()).digest()


def _labelled_pieces(ledger: Ledger, label: str, secret: bytes) -> Iterator[tuple[Piece, bytes]]:
    archive = Archive(ledger.folder.archive)
    for row in ledger.rows("teams/pieces_to_export"):
        try:
            piece, content = _read_or_heal(archive, ledger.folder, row["piece_id"])
        except DamagedPieceError as error:
            ledger.host.notify(f"warning: the bundle lacks {archive.path_of(row['piece_id'])}: {error}")
            continue
        if piece.label is None:
            origin = blake2b(row["first_digest"].encode(), digest_size=8, key=secret, person=b"origin").hexdigest()
            piece = msgspec.structs.replace(piece, label=label, origin=origin)
        yield piece, content


def _read_or_heal(archive: Archive, folder: StoreFolder, piece_id: int) -> tuple[Piece, bytes]:
    try:
        return archive.read(piece_id)
    except DamagedPieceError:
        heal(archive, folder.forgotten, piece_id, None)
        return archive.read(piece_id)


def _write_views_of(bundle_path: Path, ledger: Ledger) -> list[str]:
    """From a store that has only ever seen the redacted bundle, so no view, however new, can show more."""
    scratch = ledger.folder.staging / "redacted"
    prices = ledger.folder.path / USER_FILE
    ledger.folder.clear_staging()
    try:
        with open_ledger(scratch, ledger.host) as redacted:
            if prices.exists():
                shutil.copy(prices, scratch)
            merge(redacted, [bundle_path])
            return _write_views(redacted, bundle_path.parent)
    finally:
        ledger.folder.clear_staging()


def _write_views(ledger: Ledger, target: Path) -> list[str]:
    ledger.prepare()
    views = [name for name in model_files() if read_model(name).scope == "public"]
    for name in views:
        with replacing(target / f"{name}.parquet") as unfinished:
            ledger.database.connection.view(f"main.{name}").write_parquet(str(unfinished), compression="zstd")
    return views
