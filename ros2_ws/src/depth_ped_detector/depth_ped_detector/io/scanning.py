"""Reads a storage file from its start. `rosbags` needs the index of a finished file, and MCAP's ROS 2 profile."""

import bz2
import sqlite3
import struct
import sys
from collections.abc import Generator, Iterator
from contextlib import closing
from io import BytesIO
from pathlib import Path
from typing import BinaryIO, NamedTuple

import lz4.frame

from ..errors import InputError

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

MCAP, ROS1, SQLITE = b"\x89MCAP0\r\n", b"#ROSBAG V2.0\n", b"SQLite format 3\0"
ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"
MAX_RECORD_BYTES = 2**30
_DECOMPRESSORS = {b"zstd": zstd.ZstdDecompressor, b"lz4": lz4.frame.LZ4FrameDecompressor, b"bz2": bz2.BZ2Decompressor}
# What reading past the point of damage raises.
DAMAGE = (EOFError, struct.error, sqlite3.Error, zstd.ZstdError, KeyError, ValueError, RuntimeError, OSError)
_CUT_OFF = "it is cut off"


class Channel(NamedTuple):
    topic: str
    type: str
    encoding: str  # "cdr" and "ros1" can be read


class Record(NamedTuple):
    channel: Channel
    received_ns: int
    data: bytes


def container_of(path: Path) -> bytes | None:
    """MCAP, ROS1 or SQLITE, whatever the file is called."""
    start = _start(path)
    return next((magic for magic in (MCAP, ROS1, SQLITE) if start.startswith(magic)), None)


def _start(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(32)


def scan(path: Path) -> Iterator[Record]:
    """Messages in file order. Where the file isn't whole, they end with one of the errors in DAMAGE."""
    container = container_of(path)
    if container is None:
        start = _start(path)
        raise InputError(f"it starts with {start!r}, as no .mcap, .db3 or .bag does" if start else "it is empty")
    if container == SQLITE:
        yield from _sqlite_messages(path)
        return
    with path.open("rb") as file:
        file.seek(len(container))
        is_finished = yield from _mcap_messages(file, {}, {}) if container == MCAP else _ros1_messages(file, {})
    if not is_finished:
        raise EOFError(_CUT_OFF)


def _unpack(data: bytes, compression: bytes) -> BytesIO:
    """As much of a chunk as is there."""
    if compression in (b"", b"none"):
        return BytesIO(data)
    if compression not in _DECOMPRESSORS:
        raise InputError(f"its chunks have the unknown compression {compression[:20]!r}")
    return BytesIO(_DECOMPRESSORS[compression]().decompress(data, MAX_RECORD_BYTES))


def _sized(file: BinaryIO, size_format: str = "<I", may_be_cut: bool = False) -> bytes:
    """The bytes after a length."""
    length = file.read(struct.calcsize(size_format))
    if len(length) < struct.calcsize(size_format):
        raise EOFError(_CUT_OFF)
    (size,) = struct.unpack(size_format, length)
    data = file.read(min(size, MAX_RECORD_BYTES))
    if len(data) < size and not may_be_cut:
        raise EOFError(_CUT_OFF)
    return data


def _mcap_messages(
    file: BinaryIO, types: dict[bytes, str], channels: dict[bytes, Channel]
) -> Generator[Record, None, bool]:
    """Returns whether the file's end was among the records."""
    footer, schema, channel, message, chunk = b"\x02", b"\x03", b"\x04", b"\x05", b"\x06"
    while (opcode := file.read(1)) not in (b"", footer):
        data = _sized(file, "<Q", may_be_cut=opcode == chunk)
        record = BytesIO(data)
        if opcode == chunk:
            record.seek(28)
            compression = _sized(record)
            yield from _mcap_messages(_unpack(_sized(record, "<Q", may_be_cut=True), compression), types, channels)
        elif opcode == schema:
            record.seek(2)
            types[data[:2]] = _type_name(_sized(record))
        elif opcode == channel:
            record.seek(4)
            topic, encoding = _sized(record).decode(), _sized(record).decode()
            channels[data[:2]] = Channel(topic, types.get(data[2:4], "no schema"), encoding)
        elif opcode == message:
            yield Record(channels[data[:2]], int.from_bytes(data[6:14], "little"), data[22:])
    return opcode == footer


def _type_name(name: bytes) -> str:
    """As ROS 2 writes it."""
    text = name.decode().replace("::", "/")
    return text.replace("/", "/msg/") if text.count("/") == 1 else text


def _ros1_fields(data: bytes) -> dict[bytes, bytes]:
    file, fields = BytesIO(data), {}
    while file.tell() < len(data):
        name, _, value = _sized(file).partition(b"=")
        fields[name] = value
    return fields


def _ros1_messages(file: BinaryIO, channels: dict[bytes, Channel]) -> Generator[Record, None, bool]:
    """Returns whether the file's index was among the records."""
    message, chunk, chunk_index, connection = b"\x02", b"\x05", b"\x06", b"\x07"
    opcode = b""
    while file.read(1):
        file.seek(-1, 1)
        header = _ros1_fields(_sized(file))
        opcode = header[b"op"]
        data = _sized(file, may_be_cut=opcode == chunk)
        if opcode == chunk:
            # A chunk that was never closed has a length of 0, and its records follow it.
            yield from _ros1_messages(_unpack(data, header[b"compression"]), channels)
        elif opcode == connection:
            message_type = _type_name(_ros1_fields(data)[b"type"])
            channels[header[b"conn"]] = Channel(header[b"topic"].decode(), message_type, "ros1")
        elif opcode == message:
            seconds, nanoseconds = struct.unpack("<II", header[b"time"])
            yield Record(channels[header[b"conn"]], seconds * 10**9 + nanoseconds, data)
    return opcode == chunk_index


def _sqlite_messages(path: Path) -> Iterator[Record]:
    with closing(sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True)) as database:
        # Without this, SQLite refuses a file that is shorter than its header says.
        database.execute("PRAGMA writable_schema = ON")
        rows = database.execute("SELECT id, name, type, serialization_format FROM topics")
        channels = {row[0]: Channel(*row[1:]) for row in rows}
        # One query for each row, because a scan reads ahead and would lose the last whole one.
        row_id = 0
        query = "SELECT id, topic_id, timestamp, data FROM messages WHERE id > ? ORDER BY id LIMIT 1"
        while row := database.execute(query, (row_id,)).fetchone():
            row_id, topic_id, received_ns, data = row
            yield Record(channels[topic_id], received_ns, data)
