"""The archive: every byte that was ingested, in compressed, checksummed pieces.

A piece is one file: a skippable zstd frame that says where the bytes came from, then a zstd frame of the bytes.
So `zstd -d` recovers a transcript without us. The database is a function of the set of pieces.
"""

import struct
from datetime import datetime
from pathlib import Path

import msgspec
import zstandard
from xxhash import xxh3_64_intdigest

from .disk import write_atomically
from .jobs import piece_path

_SKIPPABLE_FRAME = 0x184D2A5C
_PREAMBLE = struct.Struct("<IIQ")  # frame magic, frame length, checksum of the header
_CHECKSUM_BYTES = 8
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

    @property
    def source_id(self) -> int:
        return _identify(self.label, self.path, self.generation)

    @property
    def piece_id(self) -> int:
        return _identify(self.source_id, self.start_byte, self.digest, sorted((self.tags or {}).items()))


class DamagedPieceError(Exception):
    """A piece fails its checksum. The message says what it held, if that can still be read."""


class Archive:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._compressor = zstandard.ZstdCompressor(compression_params=_COMPRESSION)

    def path_of(self, piece_id: int) -> Path:
        return piece_path(self.folder, piece_id)

    def write(self, piece: Piece, content: bytes) -> None:
        header = msgspec.json.encode(piece)
        preamble = _PREAMBLE.pack(_SKIPPABLE_FRAME, len(header) + _CHECKSUM_BYTES, xxh3_64_intdigest(header))
        write_atomically(self.path_of(piece.piece_id), preamble + header + self._compressor.compress(content))

    def read(self, piece_id: int) -> tuple[Piece, bytes]:
        try:
            return unpack(self.path_of(piece_id).read_bytes())
        except OSError as error:
            raise DamagedPieceError(f"archive piece cannot be read: {error.strerror}") from error


def unpack(stored: bytes) -> tuple[Piece, bytes]:
    """The header and the content of a piece's file."""
    magic, frame_length, checksum = _PREAMBLE.unpack_from(stored.ljust(_PREAMBLE.size))
    header_end = _PREAMBLE.size + frame_length - _CHECKSUM_BYTES
    header = stored[_PREAMBLE.size : header_end]
    if magic != _SKIPPABLE_FRAME or xxh3_64_intdigest(header) != checksum:
        raise DamagedPieceError("archive piece is damaged, and no longer says which file it came from")
    piece = msgspec.json.decode(header, type=Piece)
    # Streaming, because a damaged frame may claim any size.
    stream = zstandard.ZstdDecompressor().decompressobj()
    try:
        content = stream.decompress(stored[header_end:])
    except zstandard.ZstdError:
        content = b""
    if not stream.eof:
        raise DamagedPieceError(f"archive piece is damaged; it held {piece.path} from line {piece.first_line}")
    return piece, content


def _identify(*parts: object) -> int:
    """63 bits, to fit a BIGINT."""
    return xxh3_64_intdigest(msgspec.json.encode(parts)) >> 1
