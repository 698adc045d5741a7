"""Writes frames as cameras' own viewers and other tools record them. For tests and benchmarks."""

import sqlite3
import struct
from contextlib import closing
from dataclasses import dataclass, field
from itertools import chain

import cv2
import lz4.frame
import numpy as np
from rosbags import rosbag1

from depth_ped_detector import Intrinsics, Pose
from depth_ped_detector.io.bag_writer import make_message
from depth_ped_detector.io.messages import Messages
from depth_ped_detector.io.storage import typestore

MESSAGES = Messages(make_message)
_IMAGE, _INFO = "sensor_msgs/msg/Image", "sensor_msgs/msg/CameraInfo"


@dataclass
class ColourCamera:
    camera: Intrinsics
    from_depth: Pose | None = field(default_factory=Pose.identity)  # None: the file doesn't hold it


def _sized(data, size_format="<I"):
    data = data.encode() if isinstance(data, str) else data
    return struct.pack(size_format, len(data)) + data


def _ros1_header(stamp_ns, frame_id):
    return struct.pack("<III", 0, *divmod(stamp_ns, 10**9)) + _sized(frame_id)


def _ros1_image(stamp_ns, frame_id, pixels, encoding, data=None):
    size = struct.pack("<II", *pixels.shape[:2])
    layout = size + _sized(encoding) + struct.pack("<BI", 0, pixels[0].nbytes)
    return _ros1_header(stamp_ns, frame_id) + layout + _sized(data or pixels.tobytes())


def _ros1_info(stamp_ns, frame_id, shape, camera, model="plumb_bob"):
    lens = struct.pack("<II", *shape[:2]) + _sized(model) + struct.pack("<I5d", 5, *[0] * 5)
    matrices = struct.pack("<30d", *camera.matrix().ravel(), *[0] * 21)
    return _ros1_header(stamp_ns, frame_id) + lens + matrices + struct.pack("<6IB", *[0] * 7)


def _counts(frame, unit):
    return np.rint(frame.depth / (1000 * unit)).clip(0, 65535).astype(np.uint16)


def _with_first(frames):
    frames = iter(frames)
    first = next(frames)
    return first, chain([first], frames)


def write_ros1(path, records):
    """Each record is a topic, a type, a receive time and bytes."""
    connections = {}
    writer = rosbag1.Writer(path)
    writer.set_compression(writer.CompressionFormat.LZ4)
    with writer:
        for topic, kind, time_ns, data in records:
            if topic not in connections:
                connections[topic] = writer.add_connection(topic, kind, msgdef="uint8 unused", md5sum="0" * 32)
            writer.write(connections[topic], time_ns, data)
    return path


def realsense_bag(path, frames, unit=0.001, in_option=True, in_images=True, colour=None):
    """Old releases end no image with its unit. A frame's intensity is the `colour` camera's picture."""
    first, frames = _with_first(frames)
    depth, rgb = "/device_0/sensor_0/Depth_0", "/device_0/sensor_1/Color_0"

    def described(stream, shape, camera, from_depth):
        yield f"{stream}/info/camera_info", _INFO, 1, _ros1_info(0, "", shape, camera, "Inverse Brown Conrady")
        if from_depth:
            numbers = struct.pack("<7d", *from_depth.translation, *from_depth.quaternion())
            yield f"{stream}/tf/0", "geometry_msgs/msg/Transform", 1, numbers

    def records():
        if in_option:
            yield "/device_0/sensor_0/option/Depth Units/value", "std_msgs/msg/Float32", 1, struct.pack("<f", unit)
        yield from described(depth, first.depth.shape, first.camera, Pose.identity())
        if colour:
            yield from described(rgb, first.intensity.shape, colour.camera, colour.from_depth)
        for frame in frames:
            received_ns = frame.stamp_ns - first.stamp_ns + 2
            trailing = struct.pack("<f", unit) if in_images else b""
            image = _ros1_image(frame.stamp_ns, "0", _counts(frame, unit), "mono16") + trailing
            yield f"{depth}/image/data", _IMAGE, received_ns, image
            if colour:  # its shutter runs on its own
                image = _ros1_image(frame.stamp_ns + 20 * 10**6, "0", frame.intensity[..., ::-1], "rgb8")
                yield f"{rgb}/image/data", _IMAGE, received_ns + 1, image + bytes(len(trailing))

    return write_ros1(path, records())


def realsense_db3(path, frames, unit=0.001, as_png=False, colour=None):
    """Images carry the time at which they were written. The time of capture is in their metadata."""
    first, frames = _with_first(frames)
    depth, rgb = "/device_0/sensor_0/Depth_0", "/device_0/sensor_1/Color_0"

    def text(topic, time_ns, value):
        return topic, time_ns, make_message("std_msgs/String", data=value)

    def described(stream, shape, camera, from_depth):
        lens = f"fx={camera.fx};ppx={camera.cx};fy={camera.fy};ppy={camera.cy};model=Brown Conrady;coeffs=0,0,0,0,0"
        yield text(f"{stream}/camera_info", 0, f"width={shape[1]};height={shape[0]};{lens}")
        if from_depth:
            rotation = ",".join(f"{value:f}" for value in from_depth.rotation.T.ravel())
            translation = ",".join(f"{value:f}" for value in from_depth.translation)
            yield text(f"{stream}/tf/ref_0", 0, f"rotation={rotation};translation={translation}")

    def taken(stream, frame, written_ns, pixels, encoding):
        header = MESSAGES.header(written_ns, "Depth")
        if as_png and stream == depth:
            data = bytes(12) + cv2.imencode(".png", pixels)[1].tobytes()
            image = make_message("sensor_msgs/CompressedImage", format="16UC1; compressedDepth png", data=data)
            topic = f"{stream}/image/data/compressedDepth"
        else:
            image, topic = MESSAGES.image(frame, pixels, encoding), f"{stream}/image/data"
        image.header = header
        yield topic, written_ns, image
        yield text(f"{stream}/image/metadata", written_ns, f"Frame number=0;timestamp={frame.stamp_ns / 1e6:f};")

    def messages():
        yield text("/device_0/sensor_0/option/Depth_Units/value", 0, f"{unit:f}")
        yield from described(depth, first.depth.shape, first.camera, Pose.identity())
        if colour:
            yield from described(rgb, first.intensity.shape, colour.camera, colour.from_depth)
        for index, frame in enumerate(frames):
            written_ns = index * 3 * 10**8
            yield from taken(depth, frame, written_ns, _counts(frame, unit), "mono16")
            if colour:
                yield from taken(rgb, frame, written_ns + 10**8, frame.intensity, "bgr8")

    return _write_db3(path, messages())


def _write_db3(path, messages):
    with closing(sqlite3.connect(path)) as database, database:
        database.executescript(
            "CREATE TABLE topics(id INTEGER PRIMARY KEY, name, type, serialization_format, offered_qos_profiles);"
            "CREATE TABLE messages(id INTEGER PRIMARY KEY, topic_id INTEGER, timestamp INTEGER, data BLOB);"
            "CREATE INDEX timestamp_idx ON messages (timestamp ASC);"
        )
        ids = {}
        for topic, time_ns, message in messages:
            kind = message.__msgtype__
            if topic not in ids:
                ids[topic] = len(ids) + 1
                database.execute("INSERT INTO topics VALUES (?, ?, ?, 'cdr', '')", (ids[topic], topic, kind))
            data = bytes(typestore().serialize_cdr(message, kind))
            database.execute("INSERT INTO messages VALUES (NULL, ?, ?, ?)", (ids[topic], time_ns, data))
    return path


def orbbec_bag(path, frames, unit=0.001, properties=None, is_stereo=False, colour=None):
    """`properties` are bytes by their id. Colour is MJPG, as the viewer's default is."""
    first, frames = _with_first(frames)
    header = _ros1_header(first.stamp_ns, "")
    extra_fields = struct.pack("<f4QIIB", 0, 1, 2, 3, 4, 0, 0, 16)

    def profile(stream, shape, camera, to_colour):
        extrinsics = [*to_colour.rotation.ravel(), *(1000 * to_colour.translation)] if to_colour else [0] * 12
        lens = [camera.fx, camera.fy, camera.cx, camera.cy, *[0] * 8]
        body = struct.pack("<2B12f3H12fB", stream, 8, *extrinsics, shape[1], shape[0], 30, *lens, 3)
        return f"/cam/streamProfileType_{stream}", "custom_msg/msg/StreamProfileInfo", first.stamp_ns, header + body

    def records():
        for number, value in (properties or {}).items():
            body = struct.pack("<I", number) + _sized(value) + struct.pack("<I", len(value))
            yield "/cam/property", "custom_msg/msg/property", 1, header + body
        for frame in frames:
            image = _ros1_image(frame.stamp_ns, "", _counts(frame, unit), "mono16")
            yield "/cam/sensor_3/frameType_3", _IMAGE, frame.stamp_ns, image + extra_fields
            if colour:
                jpeg = cv2.imencode(".jpg", frame.intensity)[1].tobytes()
                image = _ros1_image(frame.stamp_ns, "", frame.intensity, "mjpg", jpeg)
                yield "/cam/sensor_2/frameType_2", _IMAGE, frame.stamp_ns, image + extra_fields
        yield profile(3, first.depth.shape, first.camera, colour and colour.from_depth)
        if colour:
            yield profile(2, first.intensity.shape, colour.camera, None)
        if is_stereo:
            yield "/cam/disparityParam", "custom_msg/msg/DisparityParam", first.stamp_ns, header

    return write_ros1(path, records())


def write_mcap(path, profile, records, chunked=True):
    """Each record is a topic, a schema's name, an encoding, a receive time and bytes. The file has no summary."""

    def record(opcode, data):
        return bytes([opcode]) + _sized(data, "<Q")

    magic, ids = b"\x89MCAP0\r\n", {}
    with path.open("wb") as file:
        file.write(magic + record(1, _sized(profile) + _sized("tests")))
        for topic, schema, encoding, time_ns, data in records:
            part = b""
            if topic not in ids:
                number = ids[topic] = struct.pack("<H", len(ids) + 1)
                language = {"cdr": "ros2msg", "ros1": "ros1msg"}.get(encoding, encoding)
                part += record(3, number + _sized(schema) + _sized(language) + _sized(""))
                part += record(4, 2 * number + _sized(topic) + _sized(encoding) + _sized(""))
            part += record(5, ids[topic] + struct.pack("<IQQ", 0, time_ns, time_ns) + bytes(data))
            if chunked:
                start = struct.pack("<QQQI", time_ns, time_ns, len(part), 0)
                part = record(6, start + _sized("lz4") + _sized(lz4.frame.compress(part), "<Q"))
            file.write(part)
        file.write(record(15, bytes(4)) + record(2, bytes(20)) + magic)
    return path


def mcap(path, frames, profile="ros1", encoding="ros1", chunked=True):
    def records():
        for frame in frames:
            stamp_ns, frame_id = frame.stamp_ns, frame.frame_id
            if encoding == "ros1":
                info = _ros1_info(stamp_ns, frame_id, frame.depth.shape, frame.camera)
                yield "/depth/camera_info", "sensor_msgs/CameraInfo", encoding, stamp_ns, info
                image = _ros1_image(stamp_ns, frame_id, frame.depth, "16UC1")
                yield "/depth/image", "sensor_msgs/Image", encoding, stamp_ns, image
                continue
            for topic, message in MESSAGES.camera_messages(frame).items():
                kind = message.__msgtype__
                yield f"/{topic}", kind, encoding, stamp_ns, typestore().serialize_cdr(message, kind)

    return write_mcap(path, profile, records(), chunked)


def png_folder(folder, frames, unit=0.001, name="depth/{seconds}.png", listed=False):
    """`name` may hold a frame's `index`, and its stamp in `seconds` or `nanoseconds`."""
    lines = ["# depth maps", "# timestamp filename"]
    for index, frame in enumerate(frames):
        seconds = "{}.{:09}".format(*divmod(frame.stamp_ns, 10**9))
        relative = name.format(index=index, seconds=seconds, nanoseconds=frame.stamp_ns)
        (folder / relative).parent.mkdir(parents=True, exist_ok=True)
        cv2.imwrite(str(folder / relative), _counts(frame, unit))
        lines.append(f"{seconds} {relative}")
    if listed:
        (folder / "depth.txt").write_text("\n".join(lines) + "\n")
    return folder
