"""Each form of recording and of labelled set, at the usual length and at ten times that. Memory should stay flat."""

import tempfile
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated

import cv2
import numpy as np
import typer

from depth_ped_detector.geometry.pose import Pose
from depth_ped_detector.io.bag_writer import BagWriter
from depth_ped_detector.sensing.frame import Frame
from tests import labellers, recorders
from tests.forms import DEPTH_FORMS

from .clock import run
from .scenes import render, to_and_fro, write_bag

Writer = Callable[[Path, Iterator[Frame]], Path]
_QUARTER_MM = 0.00025


def _without_stamps(folder: Path, frames: Iterator[Frame]) -> Path:
    with BagWriter(folder) as bag:
        for frame in frames:
            for topic, message in recorders.MESSAGES.camera_messages(replace(frame, stamp_ns=0)).items():
                bag.write(f"/{topic}", frame.stamp_ns, message)
    return folder


def _recordings(frame: Frame) -> dict[str, tuple[str, Writer, list[str]]]:
    """Each one's file name, writer and options."""
    camera = frame.camera
    intrinsics = ["--intrinsics", f"{camera.fx},{camera.fy},{camera.cx},{camera.cy}"]
    beside = recorders.ColourCamera(camera, Pose(np.eye(3), np.array([0.015, 0, 0])))

    def with_colour(path: Path, frames: Iterator[Frame]) -> Path:
        coloured = (replace(each, intensity=cv2.cvtColor(each.intensity, cv2.COLOR_GRAY2BGR)) for each in frames)
        return Path(recorders.realsense_bag(path, coloured, colour=beside))

    return {
        "ROS 2 bag": ("bag", write_bag, []),
        "RealSense .bag": ("a.bag", partial(recorders.realsense_bag, unit=_QUARTER_MM), []),
        "RealSense .bag, colour registered": ("a.bag", with_colour, ["--intensity-topic", "/color/image_raw"]),
        "RealSense .db3": ("a.db3", partial(recorders.realsense_db3, unit=_QUARTER_MM), []),
        "Orbbec .bag": ("a.bag", recorders.orbbec_bag, []),
        "MCAP, ROS 1 profile": ("a.mcap", recorders.mcap, []),
        "MCAP, no profile": ("a.mcap", partial(recorders.mcap, profile="", encoding="cdr"), []),
        "zstd transport": ("bag", partial(write_bag, encode=DEPTH_FORMS["zstd transport"]), []),
        "stamps of zero": ("bag", _without_stamps, []),
        "folder of PNGs": ("set", recorders.png_folder, intrinsics),
        "TUM folder": ("set", partial(recorders.png_folder, listed=True), [*intrinsics, "--depth-unit", "0.001"]),
    }


def _in_splits(write: Callable[[Path, tuple[int, ...]], Path], folder: Path, count: int) -> Path:
    return write(folder, (count * 7 // 10, count * 2 // 10, count // 10))


_EXPORTS: dict[str, Callable[[Path, int], Path]] = {
    "Roboflow": partial(_in_splits, labellers.roboflow),
    "CVAT": partial(_in_splits, labellers.cvat),
    "Label Studio": partial(labellers.label_studio, prefix="../../media/upload/1/"),
    "labelme": labellers.labelme,
}


def _cost(count: int, program: str, *arguments: object) -> str:
    seconds, memory = run(program, *arguments)
    return f"{count} in {seconds:.1f} s, {memory:.0f} MB"


def forms(frames: Annotated[int, typer.Option(min=10, help="The usual length.")] = 300) -> None:
    """Times `depth-ped detect` on each form of VGA recording, and `psgan augment`, adding nobody, on each export."""
    clip, counts = render("cluttered", "640x480", 10), (frames, 10 * frames)
    with tempfile.TemporaryDirectory() as scratch:  # a first run may compile the kernels
        run("depth-ped", "detect", write_bag(Path(scratch, "bag"), to_and_fro(clip, 10)))
    for name, (file_name, write, options) in _recordings(clip[0]).items():
        costs = []
        for count in counts:
            with tempfile.TemporaryDirectory() as scratch:
                recording = write(Path(scratch, file_name), to_and_fro(clip, count))
                costs.append(_cost(count, "depth-ped", "detect", recording, *options))
        print(f"{name}: {'; '.join(costs)}", flush=True)
    for name, export in _EXPORTS.items():
        costs = []
        for count in counts:
            with tempfile.TemporaryDirectory() as scratch:
                folder, options = export(Path(scratch, "set"), count), ["--people", "0", "--workers", "1"]
                costs.append(_cost(count, "psgan", "augment", folder, "-o", Path(scratch, "out"), *options))
        print(f"{name}: {'; '.join(costs)}", flush=True)
