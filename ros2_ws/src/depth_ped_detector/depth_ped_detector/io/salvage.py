"""Reads what a cut-off recording still holds. `rosbags` needs the index that only a finished file has."""

import bz2
import sqlite3
import struct
import sys
from collections.abc import Iterator
from contextlib import closing, suppress
from io import BytesIO
from pathlib import Path
from typing import BinaryIO

import lz4.frame

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

RawMessage = tuple[str, str, bytes]  # topic, type and serialised message

MAX_RECORD_BYTES = 2**30
_DECOMPRESSORS = {b"zstd": zstd.ZstdDecompressor, b"lz4": lz4.frame.LZ4FrameDecompressor, b"bz2": bz2.BZ2Decompressor}
# What reading past the point of damage raises.
_DAMAGE = (struct.error, sqlite3.Error, zstd.ZstdError, KeyError, ValueError, RuntimeError, OSError)


def salvage(path: Path) -> Iterator[RawMessage]:
    """Messages in file order, up to the damage."""
    with suppress(*_DAMAGE), path.open("rb") as file:
        if path.suffix == ".db3":
            yield from _sqlite_messages(path)
        elif path.suffix == ".mcap":
            if file.read(8) == b"\x89MCAP0\r\n":
                yield from _mcap_messages(file, {}, {})
        elif file.readline(16) == b"#ROSBAG V2.0\n":
            yield from _ros1_messages(file, {})


def _unpack(data: bytes, compression: bytes) -> BytesIO:
    """As much of a chunk as is there."""
    if compression in (b"", b"none"):
        return BytesIO(data)
    return BytesIO(_DECOMPRESSORS[compression]().decompress(data))


def _sized(file: BinaryIO, size_format: str = "<I") -> tuple[bytes, bool]:
    """The bytes after a length, and whether they are all there."""
    (size,) = struct.unpack(size_format, file.read(struct.calcsize(size_format)))
    data = file.read(min(size, MAX_RECORD_BYTES))
    return data, len(data) == size


def _mcap_messages(
    file: BinaryIO, types: dict[bytes, str], channels: dict[bytes, tuple[str, str]]
) -> Iterator[RawMessage]:
    schema, channel, message, chunk = b"\x03", b"\x04", b"\x05", b"\x06"
    while opcode := file.read(1):
        data, whole = _sized(file, "<Q")
        record = BytesIO(data)
        if opcode == chunk:
            record.seek(28)
            compression = _sized(record)[0]
            yield from _mcap_messages(_unpack(_sized(record, "<Q")[0], compression), types, channels)
        elif not whole:
            return
        elif opcode == schema:
            record.seek(2)
            types[data[:2]] = _sized(record)[0].decode()
        elif opcode == channel:
            record.seek(4)
            channels[data[:2]] = (_sized(record)[0].decode(), types.get(data[2:4], ""))
        elif opcode == message:
            yield (*channels[data[:2]], data[22:])


def _ros1_fields(data: bytes) -> dict[bytes, bytes]:
    file, fields = BytesIO(data), {}
    while file.tell() < len(data):
        name, _, value = _sized(file)[0].partition(b"=")
        fields[name] = value
    return fields


def _ros1_messages(file: BinaryIO, connections: dict[bytes, tuple[str, str]]) -> Iterator[RawMessage]:
    message, chunk, connection = b"\x02", b"\x05", b"\x07"
    while file.read(1):
        file.seek(-1, 1)
        header = _ros1_fields(_sized(file)[0])
        data, whole = _sized(file)
        if header[b"op"] == chunk:
            # A chunk that was never closed has a length of 0, and its records follow it.
            yield from _ros1_messages(_unpack(data, header[b"compression"]), connections)
        elif not whole:
            return
        elif header[b"op"] == connection:
            message_type = _ros1_fields(data)[b"type"].decode().replace("/", "/msg/")
            connections[header[b"conn"]] = (header[b"topic"].decode(), message_type)
        elif header[b"op"] == message:
            yield (*connections[header[b"conn"]], data)


def _sqlite_messages(path: Path) -> Iterator[RawMessage]:
    with closing(sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True)) as database:
        # Without this, SQLite refuses a file that is shorter than its header says.
        database.execute("PRAGMA writable_schema = ON")
        topics = {row[0]: row[1:] for row in database.execute("SELECT id, name, type FROM topics")}
        # One query for each row, because a scan reads ahead and would lose the last whole one.
        row_id = 0
        query = "SELECT id, topic_id, data FROM messages WHERE id > ? ORDER BY id LIMIT 1"
        while row := database.execute(query, (row_id,)).fetchone():
            row_id = row[0]
            yield (*topics[row[1]], row[2])
