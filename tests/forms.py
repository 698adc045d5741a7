"""Encoders for the forms that drivers and recorders give images and calibrations."""

import gzip
import struct

import cv2
import numpy as np


def encode_rvl(depth):
    nibbles, previous, pixels, at = [], 0, depth.ravel().tolist(), 0

    def put(value):
        while True:
            nibbles.append(value & 7 | (8 if value > 7 else 0))
            if not (value := value >> 3):
                return

    while at < len(pixels):
        for readings in (False, True):
            start = at
            while at < len(pixels) and bool(pixels[at]) == readings:
                at += 1
            put(at - start)
        for pixel in pixels[start:at]:
            put(2 * (pixel - previous) if pixel >= previous else 2 * (previous - pixel) - 1)
            previous = pixel
    words = np.array(nibbles + [0] * (-len(nibbles) % 8)).reshape(-1, 8) @ 16 ** np.arange(7, -1, -1)
    return struct.pack("<II", *depth.shape[::-1]) + words.astype("<u4").tobytes()


def _compressed(out, frame, format, data):
    return out.make(
        "sensor_msgs/CompressedImage", header=out.header(frame.stamp_ns, frame.frame_id), format=format, data=data
    )


def _encoded(suffix, pixels):
    return cv2.imencode(suffix, pixels)[1].tobytes()


def _raw(out, frame, pixels, encoding, padding=0, big_endian=False):
    rows = pixels.astype(pixels.dtype.newbyteorder(">" if big_endian else "<")).view(np.uint8).reshape(len(pixels), -1)
    rows = np.pad(rows, ((0, 0), (0, padding)), constant_values=0xAB)
    layout = {
        "height": pixels.shape[0],
        "width": pixels.shape[1],
        "step": rows.shape[1],
        "is_bigendian": int(big_endian),
    }
    return out.make(
        "sensor_msgs/Image",
        header=out.header(frame.stamp_ns, frame.frame_id),
        encoding=encoding,
        data=rows.tobytes(),
        **layout,
    )


def _metres(frame):
    holes = np.resize([np.nan, np.inf, -np.inf], frame.depth.shape)
    return np.where(frame.depth > 0, frame.depth / 1000, holes).astype(np.float32)


def _inverse_depth(out, frame, codec):
    numerator = 100 * 101
    offset = 1 - numerator / 10
    inverse = np.where(frame.depth > 0, np.rint(numerator * 1000 / frame.depth.clip(200) + offset), 0).astype(np.uint16)
    data = encode_rvl(inverse) if codec == "rvl" else _encoded(".png", inverse)
    return _compressed(out, frame, f"32FC1; compressedDepth {codec}", struct.pack("<iff", 0, numerator, offset) + data)


def _zstd(out, frame, image):
    encoding = image.encoding.encode()
    header = struct.pack("<IIBII", image.height, image.width, image.is_bigendian, image.step, len(encoding))
    return _compressed(out, frame, "zstd", header + encoding + gzip.compress(bytes(image.data), 1))


_JUNK_HEADER = struct.pack("<iff", 0, np.nan, -7e30)
DEPTH_FORMS = {
    "16UC1": lambda out, f: _raw(out, f, f.depth, "16UC1"),
    "mono16": lambda out, f: _raw(out, f, f.depth, "mono16"),
    "32FC1 with NaN and infinities": lambda out, f: _raw(out, f, _metres(f), "32FC1"),
    "padded rows": lambda out, f: _raw(out, f, f.depth, "16UC1", padding=7),
    "big-endian": lambda out, f: _raw(out, f, f.depth, "16UC1", big_endian=True),
    "big-endian floats": lambda out, f: _raw(out, f, _metres(f), "32FC1", padding=4, big_endian=True),
    "65535 for no reading": lambda out, f: _raw(out, f, np.where(f.depth, f.depth, 65535).astype(np.uint16), "16UC1"),
    "compressedDepth PNG": lambda out, f: _compressed(
        out, f, "16UC1; compressedDepth png", _JUNK_HEADER + _encoded(".png", f.depth)
    ),
    "compressedDepth, no codec named": lambda out, f: _compressed(
        out, f, "16UC1; compressedDepth", _JUNK_HEADER + _encoded(".png", f.depth)
    ),
    "compressedDepth, bare format": lambda out, f: _compressed(
        out, f, "16UC1", _JUNK_HEADER + _encoded(".png", f.depth)
    ),
    "compressedDepth RVL": lambda out, f: _compressed(
        out, f, "16UC1; compressedDepth rvl", _JUNK_HEADER + encode_rvl(f.depth)
    ),
    "inverse depth PNG": lambda out, f: _inverse_depth(out, f, "png"),
    "inverse depth RVL": lambda out, f: _inverse_depth(out, f, "rvl"),
    "compressed PNG": lambda out, f: _compressed(out, f, "16UC1; png compressed ", _encoded(".png", f.depth)),
    "compressed TIFF": lambda out, f: _compressed(out, f, "16UC1; tiff compressed ", _encoded(".tiff", f.depth)),
    "zstd transport": lambda out, f: _zstd(out, f, _raw(out, f, f.depth, "16UC1", padding=2)),
}


def _dim_with_glints(grey):
    dim = grey.astype(np.uint16) * 2
    dim[::37, ::41] = 65535
    return dim


INTENSITY_FORMS = {
    "mono8": lambda out, f: _raw(out, f, f.intensity, "mono8", padding=3),
    "rgb8": lambda out, f: _raw(out, f, np.dstack([f.intensity] * 3), "rgb8"),
    "dim 16-bit with glints": lambda out, f: _raw(out, f, _dim_with_glints(f.intensity), "mono16"),
    "float amplitude": lambda out, f: _raw(out, f, f.intensity / np.float32(300), "32FC1"),
    "JPEG": lambda out, f: _compressed(out, f, "mono8; jpeg compressed ", _encoded(".jpg", f.intensity)),
    "zstd transport": lambda out, f: _zstd(out, f, _raw(out, f, f.intensity, "mono8")),
    "16-bit PNG": lambda out, f: _compressed(
        out, f, "mono16; png compressed ", _encoded(".png", f.intensity.astype(np.uint16) * 200)
    ),
}


def changed(message, **fields):
    for name, value in fields.items():
        setattr(message, name, value)
    return message


# Each with a word that its refusal must hold.
BAD_DEPTH = {
    "JPEG": lambda out, f: _compressed(out, f, "16UC1; jpeg compressed ", _encoded(".jpg", f.intensity)),
    "too short": lambda out, f: changed(_raw(out, f, f.depth, "16UC1"), height=f.depth.shape[0] + 1),
    "step": lambda out, f: changed(_raw(out, f, f.depth, "16UC1"), step=5),
    "yuv422": lambda out, f: _raw(out, f, f.depth, "yuv422"),
    "mono8": lambda out, f: _raw(out, f, f.intensity, "mono8"),
    "limit": lambda out, f: changed(_raw(out, f, f.depth, "16UC1"), width=100_000),
    "cut short": lambda out, f: _compressed(
        out, f, "16UC1; compressedDepth rvl", _JUNK_HEADER + encode_rvl(f.depth)[:999]
    ),
    "damaged": lambda out, f: _compressed(out, f, "16UC1; compressedDepth png", b"nonsense"),
}


def info_binned(info):
    k = np.array(info.k) * (2, 1, 2, 1, 2, 2, 1, 1, 1)
    return changed(info, k=k, width=2 * info.width, height=2 * info.height, binning_x=2, binning_y=2)


def info_cropped(info):
    changed(info.roi, x_offset=100, y_offset=60, width=info.width, height=info.height)
    return changed(info, k=np.add(info.k, (0, 0, 100, 0, 0, 60, 0, 0, 0)), width=800, height=600)


def info_before_decimation(info):
    k = np.array(info.k) * (2, 1, 2, 1, 2, 2, 1, 1, 1) + (0, 0, 0.5, 0, 0, 0.5, 0, 0, 0)
    return changed(info, k=k, width=2 * info.width, height=2 * info.height)


INFO_FORMS = {
    "binned": info_binned,
    "cropped": info_cropped,
    "decimated": info_before_decimation,
    "p left zero": lambda info: changed(info, p=np.zeros(12)),
}


def cloud(out, frame, points, names="xyz", point_step=16, offset=0, padding=0, dtype="<f4"):
    """`points` is (height, width, 3)."""
    height, width, size = *points.shape[:2], np.dtype(dtype).itemsize
    data = np.full((height, width * point_step + padding), 0xAB, np.uint8)
    for axis in range(3 if width else 0):
        strides = (data.shape[1], point_step)
        np.ndarray((height, width), dtype, data, offset + axis * size, strides)[:] = points[..., axis]
    fields = [
        out.make("sensor_msgs/PointField", name=name, offset=offset + n * size, datatype=6 + size // 4, count=1)
        for n, name in enumerate(names)
    ]
    layout = {"height": height, "width": width, "point_step": point_step, "row_step": data.shape[1]}
    header = out.header(frame.stamp_ns, frame.frame_id)
    is_big = dtype.startswith(">")
    return out.make(
        "sensor_msgs/PointCloud2",
        header=header,
        fields=fields[::-1],
        is_bigendian=is_big,
        data=data.tobytes(),
        **layout,
    )


def unorganised(points):
    return points[np.isfinite(points[..., 2])][None]
