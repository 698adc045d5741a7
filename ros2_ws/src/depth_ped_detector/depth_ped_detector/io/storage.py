"""The messages in a bag's files: a ROS 2 folder, a lone .mcap or .db3, or a ROS 1 .bag."""

import re
import tempfile
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from functools import cache
from itertools import islice
from pathlib import Path
from typing import Any

from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore

from ..errors import InputError
from ..files import regular_file
from .refusals import not_an_input
from .scanning import DAMAGE, ROS1, ZSTD_MAGIC, Channel, Record, container_of, scan, zstd

IMAGE_TYPES = ("sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage")
INFO_TYPE, TF_TYPE = "sensor_msgs/msg/CameraInfo", "tf2_msgs/msg/TFMessage"
_STORAGE_NAME = r"[^\s/'\"]+\.(?:mcap|db3)"
_PART_NAME = re.compile(r"[^.].*\.(mcap|db3)(\.zstd)?", re.IGNORECASE)
_MAX_MESSAGE_BYTES = 2**28


@cache
def typestore(ros1: bool = False) -> Typestore:
    """The standard messages, which are the same in every release. Humble's bags hold no definitions."""
    store = get_typestore(Stores.ROS1_NOETIC if ros1 else Stores.ROS2_HUMBLE)
    if TF_TYPE not in store.fielddefs:
        store.register(get_types_from_msg("geometry_msgs/TransformStamped[] transforms", TF_TYPE))
    return store


def parse(record: Record) -> tuple[Any, bytes]:
    """The message, or an InputError in its place; and the bytes that cameras' own recorders add after an image."""
    (topic, message_type, encoding), data = record.channel, record.data
    store = typestore(encoding == "ros1")
    try:
        if encoding == "cdr":
            if data[:4] == ZSTD_MAGIC:
                data = zstd.ZstdDecompressor().decompress(data, _MAX_MESSAGE_BYTES)
            return store.deserialize_cdr(data, message_type), b""
        if message_type not in IMAGE_TYPES:
            return store.deserialize_ros1(data, message_type), b""
        definition = store.get_msgdef(message_type)
        message, length = definition.deserialize_ros1(data, 0, definition.cls, store)
        return message, bytes(data[length:])
    except Exception as error:
        return InputError(f"a message on {topic} is damaged: {error}"), b""


def first_readable(messages: Iterable[Any]) -> Any | None:
    return next((message for message in messages if not isinstance(message, InputError)), None)


@dataclass(frozen=True)
class _Part:
    file: Path
    counts: Counter[Channel]
    reader: Any = None  # without one, the file is scanned

    def records(self, topics: Collection[str]) -> Iterator[Record]:
        count = sum(count for channel, count in self.counts.items() if channel.topic in topics)
        if not count:
            return
        if self.reader is None:
            # Stopping at the last one that was counted stays short of any damage.
            yield from islice((record for record in scan(self.file) if record.channel.topic in topics), count)
            return
        connections = [connection for connection in self.reader.connections if connection.topic in topics]
        try:
            for connection, received_ns, data in self.reader.messages(connections):
                yield Record(_channel(connection), received_ns, data)
        except Exception as error:
            raise InputError(f"{self.file} is damaged: {error}") from error


def _channel(connection: Any) -> Channel:
    return Channel(connection.topic, connection.msgtype, getattr(connection.ext, "serialization_format", "ros1"))


class Storage(ExitStack):
    """Files are read one by one, so a killed recorder's missing metadata.yaml costs nothing."""

    def __init__(self, path: Path, notify: Callable[[str], None]) -> None:
        super().__init__()
        self._notify = notify
        self._parts: list[_Part] = []
        try:
            for file in self._files(path):
                self._parts.append(self._open(file))
        except BaseException:
            self.close()
            raise
        self.types: dict[str, str] = {}
        self.counts: Counter[str] = Counter()
        for part in self._parts:
            for (topic, message_type, encoding), count in part.counts.items():
                is_readable = encoding in ("cdr", "ros1")
                self.types[topic] = message_type if is_readable else f"{message_type} as {encoding}"
                self.counts[topic] += count

    def _files(self, path: Path) -> list[Path]:
        folder = path.parent if path.name == "metadata.yaml" and path.exists() else path
        if not folder.is_dir():
            has_a_bags_name = _PART_NAME.fullmatch(path.name) or ".bag" in path.suffixes
            if not container_of(regular_file(path)) and not has_a_bags_name:
                raise not_an_input(path)
            return [path]
        files = [file for file in folder.iterdir() if _PART_NAME.fullmatch(file.name)]
        if not files:
            raise not_an_input(folder)
        # A part may lie there both packed and unpacked.
        named = {file.name.removesuffix(".zstd"): regular_file(file) for file in sorted(files, reverse=True)}
        if len({re.sub(r"_\d+\.", ".", name) for name in named}) > 1:
            raise InputError(f"{folder} holds several recordings: name one of {', '.join(sorted(named))}")
        if (metadata := folder / "metadata.yaml").is_file():
            listed = set(re.findall(_STORAGE_NAME, metadata.read_text(errors="replace")))
            if missing := sorted(name for name in listed if not any(file.endswith(name) for file in named)):
                self._notify(f"{folder} lacks {', '.join(missing)}: reading the rest")
        else:
            self._notify(f"{folder} has no metadata.yaml, so its recording may be cut off: reading what it holds")
        return [named[name] for name in sorted(named, key=lambda name: (len(name), name))]

    def _open(self, file: Path) -> _Part:
        if file.suffix.lower() == ".zstd":
            packed, file = file, Path(self.enter_context(tempfile.TemporaryDirectory())) / file.stem
            # A cut-off archive unpacks to a cut-off file, which is scanned below.
            with suppress(EOFError, zstd.ZstdError), zstd.open(packed) as source, file.open("wb") as target:
                while block := source.read1(2**20):
                    target.write(block)
        indexed = rosbag1.Reader if container_of(file) == ROS1 else rosbag2.Reader
        try:
            reader: Any = self.enter_context(indexed(file))
        except Exception:  # damage, or a form that it doesn't know, surfaces as almost any type
            return _Part(file, self._count_by_scanning(file))
        counts = Counter[Channel]()
        for connection in reader.connections:
            if connection.msgcount:
                counts[_channel(connection)] += connection.msgcount
        return _Part(file, counts, reader)

    def _count_by_scanning(self, file: Path) -> Counter[Channel]:
        counts = Counter[Channel]()
        try:
            for record in scan(file):
                counts[record.channel] += 1
        except DAMAGE as error:
            if not counts and not self._parts:
                raise InputError(f"{file} holds no readable message: {error}") from error
            self._notify(f"{file} is cut off or damaged: reading the {counts.total()} messages that it holds")
        return counts

    def records(self, topics: Collection[str]) -> Iterator[Record]:
        for part in self._parts:
            yield from part.records(topics)

    def first(self, topic: str) -> Any | None:
        return first_readable(parse(record)[0] for record in self.records([topic]))
