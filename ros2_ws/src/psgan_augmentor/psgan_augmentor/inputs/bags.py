"""Shots from a bag, through the detector's reader."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np

from depth_ped_detector.cameras import base_topic, is_by_product, is_rectified, looks_like_depth, looks_like_intensity
from depth_ped_detector.console import say
from depth_ped_detector.errors import InputError
from depth_ped_detector.geometry.camera import Intrinsics
from depth_ped_detector.io.bag import Bag
from depth_ped_detector.io.calibration import read_calibration
from depth_ped_detector.io.exports import TRAIN, VALIDATION
from depth_ped_detector.io.images import decode_depth, decode_intensity, stamp_ns
from depth_ped_detector.io.recording import Recording
from depth_ped_detector.io.topics import NoDepthError, Topics, find_info, find_topics, image_topics, named
from depth_ped_detector.settings import Settings as DetectorSettings

from ..placing.floor import MOUNT_FRAMES, steady_mount
from ..settings import Settings
from ..shot import Shot
from .duplicates import Duplicates

_MOUNT_SPAN = 120  # frames from the start


class BagInput:
    """It keeps no file open between uses: a fleet's bags are more than a process may hold."""

    def __init__(self, path: Path, name: str, settings: Settings) -> None:
        self.path, self._name, self._settings = path, name, settings
        self._intrinsics = Intrinsics.parse(settings.intrinsics) if settings.intrinsics else None
        with Bag(path, say) as bag:
            self.topics = _choose_topics(bag, settings)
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
        for frame in self._recording(bag, notify):
            yield (
                None
                if frame.problem
                else (frame.stamp_ns, Shot(_own(frame.intensity), frame.depth, frame.camera, mount=mount))
            )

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
            if info is not None and (info.k if hasattr(info, "k") else info.K)[0]:
                camera = read_calibration(info, picture.shape[:2], is_rectified(topic))[0]
            yield stamp_ns(message), Shot(_own(picture), camera=camera)


def _own(picture: np.ndarray | None) -> np.ndarray | None:
    """Without a message's padding or byte order."""
    return None if picture is None else np.ascontiguousarray(picture, picture.dtype.newbyteorder("="))


def _choose_topics(bag: Bag, settings: Settings) -> Topics:
    wanted = Topics(settings.depth_topic, settings.info_topic, settings.image_topic)
    if wanted.depth != "none":
        try:
            return _with_registered_picture(bag, wanted, find_topics(bag, wanted))
        except NoDepthError:
            pass
    pictures = _picture_topics(bag)
    if not (picture := named(bag, wanted.intensity, image_topics(bag))):
        if not pictures:
            raise InputError(f"no image topic in {bag.path}; its topics are: {', '.join(bag.types) or 'none'}")
        colour = [name for name in pictures if not looks_like_intensity(name)] or pictures
        if len({base_topic(name).rpartition("/")[0] for name in colour}) > 1:
            raise InputError(
                f"{bag.path} holds several cameras: add " + " or ".join(f"--image-topic {n}" for n in colour)
            )
        picture = colour[0]
    if first := bag.first(picture):
        decode_intensity(first)  # names an unknown encoding before anything is written
    return Topics("", find_info(bag, picture, wanted.info), picture)


def _picture_topics(bag: Bag) -> list[str]:
    """Colour first. A colour stream of a camera that is called "depth_camera" is one too."""
    names = [name for name in image_topics(bag) if not is_by_product(name)]
    names = [name for name in names if not looks_like_depth(name) or _pixels(bag, name, depth=True) is None]
    return sorted(names, key=looks_like_intensity)


def _pixels(bag: Bag, topic: str, depth: bool) -> tuple[str, tuple[int, ...]] | None:
    """A stream's optical frame and size: two streams that share both are on the same pixels."""
    try:
        message = bag.first(topic)
        decode = decode_depth if depth else decode_intensity
        return message and (message.header.frame_id.lstrip("/"), decode(message).shape[:2])
    except InputError:
        return None


def _with_registered_picture(bag: Bag, wanted: Topics, found: Topics) -> Topics:
    """Prefers colour with the depth that is aligned to it, where the detector would take raw depth and infrared."""
    pictures = [found.intensity] if wanted.intensity else _picture_topics(bag)
    others = [] if wanted.depth else [name for name in image_topics(bag) if looks_like_depth(name)]
    depths = {name: _pixels(bag, name, depth=True) for name in [found.depth, *others]}
    for picture in pictures:
        pixels = _pixels(bag, picture, depth=False)
        for depth in depths:
            if pixels and depth != picture and depths[depth] == pixels:
                return find_topics(bag, Topics(depth, wanted.info, picture))
    # Naming both says that they fit, whatever their frames are called.
    if wanted.intensity and not (wanted.depth or looks_like_intensity(found.intensity)):
        raise InputError(
            f"{found.intensity} is not on the pixels of {found.depth}: add --depth-topic none to use it alone"
        )
    if pictures and not found.intensity:
        say(f"{pictures[0]} is not on the depth's pixels: using depth alone. --depth-topic none uses the pictures")
    return found
