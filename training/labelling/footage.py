"""Chosen frames of a recording, straightened and turned upright: a colour network and training both need that."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from depth_ped_detector.console import say
from depth_ped_detector.errors import InputError
from depth_ped_detector.geometry.camera import Intrinsics
from depth_ped_detector.geometry.pose import Pose
from depth_ped_detector.io.bag import Bag
from depth_ped_detector.io.recording import Recording
from depth_ped_detector.pipeline import Pipeline
from depth_ped_detector.report import Report
from depth_ped_detector.sensing.frame import Frame
from depth_ped_detector.sensing.view import View
from psgan_augmentor.inputs.bags import in_common_view
from psgan_augmentor.inputs.streams import choose_topics
from psgan_augmentor.shot import Shot

from .settings import LabelSettings


@dataclass(frozen=True, eq=False)
class Stance:
    """Where the pipeline took the camera to be."""

    roll: int
    to_world: Pose
    floor: float | None  # its z in the world

    @classmethod
    def of(cls, report: Report) -> "Stance":
        return cls(report.roll, report.to_world, report.floor)


class Footage(ExitStack):
    def __init__(self, path: Path, name: str, settings: LabelSettings) -> None:
        super().__init__()
        self.path, self.name, self._settings = path, name, settings.detector
        intrinsics = Intrinsics.parse(settings.streams.intrinsics) if settings.streams.intrinsics else None
        with ExitStack() as stack:
            bag = stack.enter_context(Bag(path, say))
            self.topics = choose_topics(bag, settings.streams, intrinsics)
            if not self.topics.depth:
                raise InputError(f"{path} has no depth to label")
            with_pictures = replace(self._settings, use_intensity=bool(self.topics.intensity))
            self._recording = Recording(bag, with_pictures, say, [self.topics], intrinsics)
            self._depth_alone = Recording(
                bag, replace(self._settings, use_intensity=False), say, [self.topics], intrinsics
            )
            self.push(stack.pop_all())
        self._first_stamp: float | None = None

    def __len__(self) -> int:
        return len(self._recording)

    def rate(self) -> float:
        return self._recording.rate()

    def reports(self, numbers: Iterable[int], with_pictures: bool) -> Iterator[tuple[int, Report]]:
        """Those that can be trusted. It ends with an error if there is none."""
        pipeline = Pipeline(replace(self._settings, use_intensity=False))
        problem, has_any = "it holds no frames", False
        for number, frame in self.frames(numbers, with_pictures):
            report = pipeline.process(frame)
            if report.people.is_broken:
                problem = report.people.blind_reason
                continue
            has_any = True
            if self._first_stamp is None:
                self._first_stamp = frame.stamp
            yield number, report
        if not has_any:
            raise InputError(f"no usable frame in {self.path}: {problem}")

    def frames(self, numbers: Iterable[int], with_pictures: bool) -> Iterator[tuple[int, Frame]]:
        recording, wanted = self._recording if with_pictures else self._depth_alone, set(numbers)
        for number, frame in zip(sorted(wanted), recording.excerpt(wanted), strict=False):
            yield number, in_common_view(frame, recording.registrations[0])

    def shot(self, number: int, frame: Frame, stance: Stance) -> tuple[Shot, Pose]:
        """And the pose of its camera in the world."""
        view = View.of(frame, stance.roll)
        pose = stance.to_world @ view.upright.to_optical
        record: dict[str, Any] = {"sequence": self.name, "frame": number}
        record["stamp"] = round(frame.stamp - (self._first_stamp or 0), 6)
        if stance.floor is not None:
            record["up"] = pose.up.round(5).tolist()
            record["camera_height_m"] = round(float(pose.translation[2]) - stance.floor, 3)
            record["camera_pitch"] = round(pose.pitch_degrees, 1)
        if frame.pose:
            record["pose"] = np.concatenate([pose.translation, pose.quaternion()]).round(6).tolist()
        picture = None if frame.intensity is None else _upright(frame.intensity, view)
        return Shot(picture, _upright(frame.depth, view), view.camera, record=record), pose


def evenly(count: int, most: int) -> list[int]:
    """Indices below `count`."""
    return np.linspace(0, count - 1, min(count, most)).round().astype(int).tolist()


def _upright(image: np.ndarray, view: View) -> np.ndarray:
    """A turn about the optical axis changes no depth."""
    if view.lens:
        image = view.lens.apply(image, 0)
    if not view.upright.roll:
        return image
    warp = view.upright.to_pixels.copy()
    warp[:, 2] += warp[:, :2].sum(1) / 2 - 0.5  # OpenCV measures from a pixel's centre
    return np.asarray(cv2.warpAffine(image, warp, view.shape[::-1], flags=cv2.INTER_NEAREST | cv2.WARP_INVERSE_MAP))
