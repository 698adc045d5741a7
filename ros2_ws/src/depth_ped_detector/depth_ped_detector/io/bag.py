"""Messages from a recording: a ROS 2 folder, a lone .mcap or .db3, or a ROS 1 .bag."""

import re
import tempfile
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack, suppress
from functools import cache
from pathlib import Path
from typing import Any

from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore

from ..errors import InputError
from ..files import regular_file
from .salvage import RawMessage, salvage, zstd

_STORAGE_NAME = r"[^\s/'\"]+\.(?:mcap|db3)"
_MAX_MESSAGE_BYTES = 2**28
_ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"


@cache
def typestore(ros1: bool = False) -> Typestore:
    """The standard messages, which are the same in every release. Humble's bags hold no definitions."""
    store = get_typestore(Stores.ROS1_NOETIC if ros1 else Stores.ROS2_HUMBLE)
    if "tf2_msgs/msg/TFMessage" not in store.fielddefs:
        store.register(get_types_from_msg("geometry_msgs/TransformStamped[] transforms", "tf2_msgs/msg/TFMessage"))
    return store


class Bag(ExitStack):
    """Storage files are read one by one, so a killed recorder's missing metadata.yaml costs nothing."""

    def __init__(self, path: Path, notify: Callable[[str], None]) -> None:
        super().__init__()
        self.path, self._notify = path, notify
        self.ros1 = path.is_file() and path.name.endswith((".bag", ".bag.active"))
        self.types: dict[str, str] = {}
        self.counts: Counter[str] = Counter()
        self._parts: list[tuple[Path, Any]] = []
        try:
            for file in self._files():
                self._open(file)
        except BaseException:
            self.close()
            raise

    def _files(self) -> list[Path]:
        if not self.path.exists():
            raise InputError(f"{self.path} does not exist")
        folder = self.path.parent if self.path.name == "metadata.yaml" else self.path
        found = folder.iterdir() if folder.is_dir() else [self.path]
        files = [file for file in found if self.ros1 or re.fullmatch(r"[^.].*\.(mcap|db3)(\.zstd)?", file.name)]
        if not self.path.is_dir():
            regular_file(self.path)
        if not files:
            raise InputError(f"{self.path} is not a bag (a ROS 2 folder, .mcap, .db3 or .bag) or a depth data set")
        # A part may lie there both packed and unpacked.
        named = {file.name.removesuffix(".zstd"): regular_file(file) for file in sorted(files, reverse=True)}
        if len({re.sub(r"_\d+\.", ".", name) for name in named}) > 1:
            raise InputError(f"{folder} holds several recordings: name one of {', '.join(sorted(named))}")
        if (metadata := folder / "metadata.yaml").is_file():
            listed = set(re.findall(_STORAGE_NAME, metadata.read_text(errors="replace")))
            if missing := sorted(name for name in listed if not any(file.endswith(name) for file in named)):
                self._notify(f"{folder} lacks {', '.join(missing)}: reading the rest")
        elif folder.is_dir():
            self._notify(f"{folder} has no metadata.yaml, so its recording was cut off: reading what it holds")
        return [named[name] for name in sorted(named, key=lambda name: (len(name), name))]

    def _open(self, file: Path) -> None:
        if file.suffix == ".zstd":
            packed, file = file, Path(self.enter_context(tempfile.TemporaryDirectory())) / file.stem
            # A cut-off archive unpacks to a cut-off file, which is salvaged below.
            with suppress(EOFError, zstd.ZstdError), zstd.open(packed) as source, file.open("wb") as target:
                while block := source.read1(2**20):
                    target.write(block)
        file.open("rb").close()  # a permission error is not damage
        try:
            reader: Any = self.enter_context((rosbag1.Reader if self.ros1 else rosbag2.Reader)(file))
            listing = [(c.topic, c.msgtype, c.msgcount) for c in reader.connections]
        except Exception as error:  # damage surfaces as almost any type
            reader, listing = None, [(topic, message_type, 1) for topic, message_type, _ in salvage(file)]
            if not listing and not self._parts:
                raise InputError(f"{file} is damaged and holds no readable message: {error}") from error
            self._notify(f"{file} is cut off or damaged: reading the {len(listing)} messages that it holds")
        self._parts.append((file, reader))
        for topic, message_type, count in listing:
            if count:
                self.types[topic] = message_type
                self.counts[topic] += count

    def messages(self, topics: Collection[str]) -> Iterator[tuple[str, Any]]:
        """Topics and messages, in order. A message that can't be parsed comes as an InputError."""
        store = typestore(self.ros1)
        for topic, message_type, data in self._raw_messages(topics):
            try:
                if not self.ros1 and data[:4] == _ZSTD_MAGIC:
                    data = zstd.ZstdDecompressor().decompress(data, _MAX_MESSAGE_BYTES)
                message = (store.deserialize_ros1 if self.ros1 else store.deserialize_cdr)(data, message_type)
            except Exception as error:
                message = InputError(f"a message on {topic} is damaged: {error}")
            yield topic, message

    def first(self, topic: str) -> Any | None:
        return next((message for _, message in self.messages([topic]) if not isinstance(message, InputError)), None)

    def _raw_messages(self, topics: Collection[str]) -> Iterator[RawMessage]:
        for file, reader in self._parts:
            if reader is None:
                yield from (message for message in salvage(file) if message[0] in topics)
            elif connections := [connection for connection in reader.connections if connection.topic in topics]:
                try:
                    for connection, _, data in reader.messages(connections):
                        yield connection.topic, connection.msgtype, data
                except Exception as error:
                    raise InputError(f"{file} is damaged: {error}") from error
