"""Writes ROS 2 bags without ROS."""

from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np
from rosbags.interfaces import Nodetype
from rosbags.rosbag2 import CompressionFormat, CompressionMode, StoragePlugin, Writer

from ..errors import InputError
from .storage import typestore


def make_message(kind: str, **fields: Any) -> Any:
    """A `rosbags` message from fields as rclpy takes them, with the rest at zero."""
    name = kind if "/msg/" in kind else kind.replace("/", "/msg/")
    store = typestore()
    return store.types[name](**{key: _field(node, fields.get(key)) for key, node in store.fielddefs[name][1]})


def _field(node: Any, value: Any) -> Any:
    nodetype, detail = node
    if nodetype == Nodetype.NAME:
        return make_message(detail) if value is None else value
    if nodetype == Nodetype.BASE:
        if value is None:
            return "" if detail[0] == "string" else 0
        return value[0] if isinstance(value, bytes) else value
    (element_type, element), length = detail
    if element_type == Nodetype.NAME:
        return value or []
    if value is None:
        return np.zeros(length if nodetype == Nodetype.ARRAY else 0, element[0])
    return np.frombuffer(value, np.uint8) if isinstance(value, bytes) else np.asarray(value, element[0])


class BagWriter(ExitStack):
    """MCAP with zstd chunks, which every player since Humble's MCAP plugin reads."""

    def __init__(self, folder: Path) -> None:
        super().__init__()
        if folder.is_dir() and not any(folder.iterdir()):
            folder.rmdir()
        if folder.exists():
            raise InputError(f"{folder} exists already: a bag needs a new folder")
        writer = Writer(folder, version=8, storage_plugin=StoragePlugin.MCAP)
        writer.set_compression(CompressionMode.STORAGE, CompressionFormat.ZSTD)
        self._writer = self.enter_context(writer)
        self._connections: dict[str, Any] = {}

    def write(self, topic: str, stamp_ns: int, message: Any) -> None:
        kind = message.__msgtype__
        if topic not in self._connections:
            self._connections[topic] = self._writer.add_connection(topic, kind, typestore=typestore())
        self._writer.write(self._connections[topic], stamp_ns, typestore().serialize_cdr(message, kind))
