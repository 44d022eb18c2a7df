"""A bundle: a zip file of archive pieces, with a manifest. Whoever made it, it is read as untrusted input."""

import re
import struct
import zlib
from collections import defaultdict
from collections.abc import Generator, Iterable
from contextlib import contextmanager
from pathlib import Path
from typing import Literal
from zipfile import BadZipFile, ZipFile, ZipInfo

import msgspec

from ...ingest.byte_search import count
from ...ingest.piece import Piece
from ...ingest.reading import is_readable
from ...ingest.rows import plausible_utc
from ...models.errors import InputError
from ...models.formats import listed
from ..archive.pieces import Archive, DamagedPieceError, decode, read_header

# Whole transcripts; figures with the names of projects and branches; or figures alone.
Form = Literal["with-text", "figures", "redacted"]

FILE_NAME = "costreplay-bundle.zip"
FORMAT = 1
LABEL = re.compile(r"[\w~][\w.@+' -]{0,63}")

_MANIFEST = "costreplay-bundle.json"
_LONGEST_MANIFEST = 64 * 1024
_LARGEST_POSITION = 10**13
_LARGEST_GENERATION = 10**9
# Reading takes time by the byte, and by the line and the value. Real bundles unpack to about 5 bytes and a quarter of
# a value for each of their own bytes. A bundle of any size also gets the second figure.
_MOST_BYTES = (1000, 128 * 1024**2)
_MOST_VALUES = (20, 2_000_000)
_VALUES_IN = {b"\n": 10, b"{": 1, b"[": 1, b",": 1}
_UNREADABLE = (
    *(BadZipFile, zlib.error, struct.error, EOFError, OSError, ValueError, OverflowError),
    # For encryption, and for kinds of compression that Python lacks.
    RuntimeError,
    *(msgspec.MsgspecError, DamagedPieceError),
)


class _Version(msgspec.Struct):
    format: int


class Manifest(_Version):
    label: str
    is_redacted: bool
    pieces: int
    has_names: bool = False

    @property
    def form(self) -> Form:
        return "with-text" if not self.is_redacted else "figures" if self.has_names else "redacted"


def write_bundle(path: Path, label: str, form: Form, pieces: Iterable[tuple[Piece, bytes]]) -> None:
    packer = Archive(path.parent)
    with ZipFile(path, "w") as bundle:
        for number, (piece, content) in enumerate(pieces):
            bundle.writestr(ZipInfo(f"pieces/{number}.zst"), packer.encode(piece, content))
        manifest = Manifest(FORMAT, label, form != "with-text", len(bundle.namelist()), form == "figures")
        bundle.writestr(ZipInfo(_MANIFEST), msgspec.json.encode(manifest))


class Bundle:
    """Nothing is extracted: the names in the zip file never become paths."""

    def __init__(self, path: Path) -> None:
        self.path = path / FILE_NAME if path.is_dir() else path
        if not self.path.is_file():
            below = sorted(str(found.parent) for found in path.glob(f"*/{FILE_NAME}"))
            hint = f". Name the folders that have one: {listed(below, 3)}" if below else ""
            raise InputError(f"{self.path}: no such file{hint}")
        with self._reading("is not a bundle, or only part of one; `costreplay export` makes one"):
            self._zip = ZipFile(self.path)
        self._bytes_left, self._values_left = (
            each * self.path.stat().st_size + base for each, base in (_MOST_BYTES, _MOST_VALUES)
        )

    @property
    def form(self) -> Form:
        with self._reading():
            return self._manifest().form

    def close(self) -> None:
        self._zip.close()

    def sources(self) -> list[list[tuple[Piece, ZipInfo]]]:
        """The pieces of each file, in order."""
        members = [member for member in self._zip.infolist() if member.filename.startswith("pieces/")]
        by_source: dict[int, list[tuple[Piece, ZipInfo]]] = defaultdict(list)
        with self._reading():
            if len(members) != self._manifest().pieces:
                raise ValueError("its pieces are not all there")
            for member in members:
                with self._zip.open(member) as file:
                    piece = self._checked(read_header(file))
                self._bytes_left -= len(msgspec.json.encode(piece))
                if self._bytes_left < 0:
                    raise ValueError("its headers are too long")
                by_source[piece.source_id].append((piece, member))
        return [sorted(pieces, key=lambda pair: pair[0].start_byte) for pieces in by_source.values()]

    def content(self, member: ZipInfo) -> bytes:
        with self._reading(), self._zip.open(member) as file:
            content = decode(file)[1]
        self._bytes_left -= len(content)
        self._values_left -= sum(weight * count(content, sign) for sign, weight in _VALUES_IN.items())
        if min(self._bytes_left, self._values_left) < 0:
            raise InputError(f"{self.path} unpacks to far more than transcripts of its size would, so it is refused")
        return content

    def _manifest(self) -> Manifest:
        if _MANIFEST not in self._zip.namelist():
            raise InputError(f"{self.path} is not a bundle; `costreplay export` makes one")
        with self._zip.open(_MANIFEST) as file:
            text = file.read(_LONGEST_MANIFEST)
        if (found := msgspec.json.decode(text, type=_Version).format) > FORMAT:
            raise InputError(f"{self.path} has format {found}, and this costreplay reads up to {FORMAT}; upgrade it")
        return msgspec.json.decode(text, type=Manifest)

    def _checked(self, piece: Piece) -> Piece:
        if not is_readable(piece.kind):
            raise InputError(f"{self.path} holds a kind of file that this costreplay cannot read; upgrade it")
        positions = (piece.start_byte, piece.byte_count, piece.first_line)
        if (
            not LABEL.fullmatch(piece.label or "")
            or not 0 <= min(positions) <= max(positions) <= _LARGEST_POSITION
            or not 0 <= piece.generation <= _LARGEST_GENERATION
        ):
            raise ValueError("a piece's header is not valid")
        times = {"modified_at": plausible_utc(piece.modified_at), "first_at": plausible_utc(piece.first_at)}
        return msgspec.structs.replace(piece, **times)

    @contextmanager
    def _reading(self, verdict: str | None = None) -> Generator[None]:
        try:
            yield
        except PermissionError as error:
            raise InputError(f"{self.path}: {error.strerror}") from error
        except _UNREADABLE as error:
            raise InputError(f"{self.path} {verdict or f'is damaged ({error}); export or copy it again'}") from error
