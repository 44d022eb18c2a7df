"""The archive: every byte that was ingested, in compressed, checksummed pieces.

A piece is one file: a skippable zstd frame that says where the bytes came from, then a zstd frame of the bytes.
So `zstd -d` recovers a transcript without us. The database is a function of the set of pieces.
"""

import io
import struct
from collections.abc import Generator
from contextlib import contextmanager, suppress
from datetime import datetime
from pathlib import Path
from typing import IO

import msgspec
import zstandard
from xxhash import xxh3_64_intdigest

from .disk import write_atomically
from .jobs import piece_id_of, piece_path

LINE_LIMIT_BYTES = 256 * 1024**2

_SKIPPABLE_FRAME = 0x184D2A5C
_PREAMBLE = struct.Struct("<IIQ")  # frame magic, frame length, checksum of the header
_CHECKSUM_BYTES = 8
_LONGEST_HEADER = 1024**2
# zstd expands a byte to at most some 32,000, which bounds what one step can take past the limit.
_STEP_BYTES = 4096
# Level 1 with a long window and a larger hash table: nearly level 3's size at level 1's speed.
_COMPRESSION = zstandard.ZstdCompressionParameters.from_level(1, window_log=22, hash_log=16, write_checksum=True)  # pyright: ignore[reportUnknownMemberType]


class Piece(msgspec.Struct, frozen=True, omit_defaults=True, kw_only=True):
    """A run of whole lines from one version of one file. Part of the store's format."""

    path: str
    kind: str
    # Counts how often the file was found rewritten, rather than appended to.
    generation: int
    start_byte: int
    byte_count: int
    digest: str
    first_line: int
    # False while the last line has no newline. A longer piece from the same byte then replaces this one.
    is_complete: bool
    modified_at: datetime | None = None
    # Whose store the piece was merged from.
    label: str | None = None
    # What the user said about the content, such as the session of a pasted snapshot.
    tags: dict[str, str] | None = None
    # Why the bytes themselves were not kept.
    refusal: str | None = None
    # Keeps apart the files of two stores that were exported under one label.
    origin: str | None = None
    # The first timestamp of a redacted piece, which may have been on a line that left no row.
    first_at: datetime | None = None

    @property
    def source_id(self) -> int:
        return _identify(self.label, self.path, self.generation, *([self.origin] if self.origin else []))

    @property
    def piece_id(self) -> int:
        return _identify(self.source_id, self.start_byte, self.digest, sorted((self.tags or {}).items()))


class DamagedPieceError(Exception):
    """A piece fails its checksum. The message says what it held, if that can still be read."""


class Archive:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._compressor = zstandard.ZstdCompressor(compression_params=_COMPRESSION)

    def piece_ids(self) -> list[int]:
        return sorted(found for path in self.folder.iterdir() if (found := piece_id_of(path.name)) is not None)

    def path_of(self, piece_id: int) -> Path:
        return piece_path(self.folder, piece_id)

    def pack(self, piece: Piece, content: bytes) -> bytes:
        header = msgspec.json.encode(piece)
        preamble = _PREAMBLE.pack(_SKIPPABLE_FRAME, len(header) + _CHECKSUM_BYTES, xxh3_64_intdigest(header))
        return preamble + header + self._compressor.compress(content)

    def write(self, piece: Piece, content: bytes) -> None:
        write_atomically(self.path_of(piece.piece_id), self.pack(piece, content))

    def header(self, piece_id: int) -> Piece:
        with self._opened(piece_id) as file:
            return read_header(file)

    def read(self, piece_id: int) -> tuple[Piece, bytes]:
        with self._opened(piece_id) as file:
            piece, content = unpack(file)
        if piece.piece_id != piece_id:
            raise DamagedPieceError("archive piece is damaged: its file holds another piece")
        return piece, content

    @contextmanager
    def _opened(self, piece_id: int) -> Generator[IO[bytes]]:
        try:
            with self.path_of(piece_id).open("rb") as file:
                yield file
        except OSError as error:
            raise DamagedPieceError(f"archive piece cannot be read: {error.strerror}") from error


def read_header(file: IO[bytes]) -> Piece:
    magic, frame_length, checksum = _PREAMBLE.unpack(file.read(_PREAMBLE.size).ljust(_PREAMBLE.size))
    header = file.read(min(max(frame_length - _CHECKSUM_BYTES, 0), _LONGEST_HEADER))
    if magic == _SKIPPABLE_FRAME and xxh3_64_intdigest(header) == checksum:
        with suppress(msgspec.MsgspecError, UnicodeDecodeError, RecursionError):
            return msgspec.json.decode(header, type=Piece)
    raise DamagedPieceError("archive piece is damaged, and no longer says which file it came from")


def unpack(file: IO[bytes]) -> tuple[Piece, bytes]:
    """The header and the content of a piece's file."""
    piece = read_header(file)
    # Streaming, because a damaged frame may claim any size.
    stream = zstandard.ZstdDecompressor().decompressobj()
    content = io.BytesIO()
    with suppress(zstandard.ZstdError):
        while not stream.eof and content.tell() <= LINE_LIMIT_BYTES and (step := file.read(_STEP_BYTES)):
            content.write(stream.decompress(step))
    if not stream.eof or content.tell() > LINE_LIMIT_BYTES:
        raise DamagedPieceError(f"archive piece is damaged; it held {piece.path} from line {piece.first_line}")
    return piece, content.getvalue()


def _identify(*parts: object) -> int:
    """63 bits, to fit a BIGINT."""
    return xxh3_64_intdigest(msgspec.json.encode(parts)) >> 1
