"""Decodes PointCloud2 messages, from rclpy or from a bag alike."""

from typing import Any

import numpy as np

from ..errors import InputError
from ..pictures import MAX_SIDE
from ..sensing.clouds import LIDAR

CLOUD_TYPE = "sensor_msgs/msg/PointCloud2"
_FLOATS = {7: "f4", 8: "f8"}  # PointField's data types
_LIDAR_FIELDS = {"ring", "laser_id", "azimuth", "line"}


def is_cloud(message: Any) -> bool:
    return hasattr(message, "point_step")


def is_lidar(message: Any) -> bool:
    return any(field.name in _LIDAR_FIELDS for field in message.fields)


def cloud_axes(message: Any) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Views of x, y and z, each (height, width)."""
    if is_lidar(message):
        raise InputError(LIDAR)
    height, width, point_step = int(message.height), int(message.width), int(message.point_step)
    if height * width > MAX_SIDE**2:
        raise InputError(f"a cloud of {height * width} points is past the limit of {MAX_SIDE**2}")
    # Drivers that drop invalid points leave a single row's step as it was.
    row_step = width * point_step if height == 1 else int(message.row_step)
    if row_step < width * point_step or len(message.data) < height * row_step:
        raise InputError(f"the cloud's buffer is too short: {len(message.data)} bytes for {width}x{height} points")
    fields = {field.name: field for field in message.fields}

    def axis(name: str) -> np.ndarray:
        if name not in fields or fields[name].datatype not in _FLOATS:
            raise InputError(f"the cloud has no float field {name}: its fields are {', '.join(fields) or 'none'}")
        dtype = np.dtype((">" if message.is_bigendian else "<") + _FLOATS[fields[name].datatype])
        if fields[name].offset + dtype.itemsize > point_step:
            raise InputError(f"the cloud's field {name} lies outside its points of {point_step} bytes")
        if not height * width:
            return np.empty((1, 0), dtype)
        return np.ndarray((height, width), dtype, message.data, fields[name].offset, (row_step, point_step))

    return axis("x"), axis("y"), axis("z")
