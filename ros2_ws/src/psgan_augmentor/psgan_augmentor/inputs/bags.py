"""Shots from a bag, through the detector's reader."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np

from depth_ped_detector.cameras import is_rectified
from depth_ped_detector.console import say
from depth_ped_detector.errors import InputError
from depth_ped_detector.geometry.camera import Intrinsics
from depth_ped_detector.geometry.registration import Registration
from depth_ped_detector.io.bag import Bag
from depth_ped_detector.io.calibration import matrices_of, read_calibration
from depth_ped_detector.io.exports import TRAIN, VALIDATION
from depth_ped_detector.io.images import decode_intensity, stamp_ns
from depth_ped_detector.io.recording import Recording
from depth_ped_detector.sensing.frame import Frame
from depth_ped_detector.settings import Settings as DetectorSettings

from ..placing.mounts import MOUNT_FRAMES, steady_mount
from ..settings import Settings
from ..shot import Shot
from .duplicates import Duplicates
from .streams import choose_topics

_MOUNT_SPAN = 120  # frames from the start


class BagInput:
    """It keeps no file open between uses: a fleet's bags are more than a process may hold."""

    def __init__(self, path: Path, name: str, settings: Settings) -> None:
        self.path, self._name, self._settings = path, name, settings
        self._intrinsics = Intrinsics.parse(settings.intrinsics) if settings.intrinsics else None
        with Bag(path, say) as bag:
            self.topics = choose_topics(bag, settings, self._intrinsics)
            self.validation_start = self._length = bag.counts[self.topics.depth or self.topics.intensity]
            if self.topics.depth:
                self._recording(bag)  # refuses a bag without calibration before anything is written

    def __len__(self) -> int:
        return self._length

    def __iter__(self) -> Iterator[Shot | str]:
        """For each frame its shot, or why it is left out."""
        duplicates = Duplicates()
        for shot in self.every_frame(say):
            is_skipped = isinstance(shot, Shot) and not self._settings.keep_duplicates and duplicates.is_duplicate(shot)
            yield "near-duplicate" if is_skipped else shot

    def every_frame(self, notify: Callable[[str], None]) -> Iterator[Shot | str]:
        """Near-duplicates too."""
        start = None
        with Bag(self.path, lambda _: None) as bag:
            for index, found in enumerate(self._with_depth(bag, notify) if self.topics.depth else self._pictures(bag)):
                if found is None:
                    yield "unreadable"
                    continue
                stamp, shot = found
                start = stamp if start is None else start
                yield replace(
                    shot,
                    labels=[] if self._settings.no_people else None,
                    record={"sequence": self._name, "stamp": (stamp - start) / 1e9},
                    split=TRAIN if index < self.validation_start else VALIDATION,
                )

    def _recording(self, bag: Bag, notify: Callable[[str], None] = say) -> Recording:
        settings = DetectorSettings(depth_unit=self._settings.depth_unit, radial_depth=self._settings.radial_depth)
        return Recording(bag, settings, notify, [self.topics], self._intrinsics)

    def _with_depth(self, bag: Bag, notify: Callable[[str], None]) -> Iterator[tuple[int, Shot] | None]:
        first = islice(
            self._recording(bag, lambda _: None), 0, _MOUNT_SPAN, max(min(len(self), _MOUNT_SPAN) // MOUNT_FRAMES, 1)
        )
        mount = None
        with suppress(InputError):  # damage is reported where the frames themselves reach it
            mount = steady_mount(first)
        recording = self._recording(bag, notify)
        registration = recording.registrations[0]
        for frame in recording:
            yield None if frame.problem else (frame.stamp_ns, replace(_shot(frame, registration), mount=mount))

    def _pictures(self, bag: Bag) -> Iterator[tuple[int, Shot] | None]:
        topic = self.topics.intensity
        info = bag.first(self.topics.info) if self.topics.info and not self._intrinsics else None
        for _, message in bag.messages([topic]):
            try:
                if isinstance(message, InputError):
                    raise message
                picture, camera = decode_intensity(message), self._intrinsics
            except InputError:
                yield None
                continue
            # An uncalibrated camera publishes zeros, and a picture is of use without them.
            if info is not None and matrices_of(info, "k")[0][0]:
                camera = read_calibration(info, picture.shape[:2], is_rectified(topic))[0]
            yield stamp_ns(message), Shot(_own(picture), camera=camera)


def _shot(frame: Frame, registration: Registration | None) -> Shot:
    frame = in_common_view(frame, registration)
    return Shot(frame.intensity, frame.depth, frame.camera)


def in_common_view(frame: Frame, registration: Registration | None) -> Frame:
    """Outside the picture's view, people would be labelled on black."""
    if registration is None or frame.depth.shape != registration.shapes[0]:
        return replace(frame, intensity=_own(frame.intensity))
    rows, columns = window = registration.common_view
    return replace(
        frame,
        depth=np.ascontiguousarray(frame.depth[window]),
        camera=replace(frame.camera, cx=frame.camera.cx - columns.start, cy=frame.camera.cy - rows.start),
        intensity=None if frame.intensity is None else _own(frame.intensity[window]),
        gaps=None if frame.gaps is None else np.ascontiguousarray(frame.gaps[window]),
        is_cropped=True,
    )


def _own(picture: np.ndarray | None) -> np.ndarray | None:
    """Without a message's padding or byte order."""
    return None if picture is None else np.ascontiguousarray(picture, picture.dtype.newbyteorder("="))
