"""The frames of a bag's cameras, with calibration, intensity and pose matched to each."""

from collections import deque
from collections.abc import Callable, Container, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import count, islice
from typing import Any

from ..cameras import looks_like_intensity
from ..errors import InputError
from ..geometry.camera import Intrinsics
from ..geometry.registration import Registration
from ..sensing.frame import Frame
from ..settings import MAX_CAMERAS, Settings
from .alignment import Fit, apart, fit_of
from .bag import Bag
from .bag_transforms import moving_topics, static_transforms
from .clouds import CLOUD_TYPE
from .frames import PAIRING_NS, Decoder, partner, with_poses
from .images import stamp_ns
from .storage import INFO_TYPE
from .topics import Topics, find_topics
from .transforms import TransformTree

# A depth message is held back for this many more a camera, since its intensity and pose may be recorded after it.
_LOOKAHEAD = 6
_COLOUR_PAIRING_NS = 35_000_000  # a colour camera runs on its own: half a frame at 15 Hz


class _Stream:
    """One camera, during one pass over the bag."""

    def __init__(
        self, source: int, topics: Topics, calibration: Any, registration: Registration | None, settings: Settings
    ) -> None:
        self.topics, self.calibration = topics, calibration
        self.intensities: deque[Any] = deque(maxlen=2 * _LOOKAHEAD * MAX_CAMERAS)
        self._source, self._settings = source, settings
        self._decoder = Decoder(topics.depth, settings, source, registration)
        self._pairing_ns = PAIRING_NS if looks_like_intensity(topics.intensity) else _COLOUR_PAIRING_NS
        self._previous = Frame.unreadable("", 0, "")

    def frame(self, message: Any, calibration: Any, tree: TransformTree) -> Frame:
        if isinstance(message, InputError):
            frame = Frame.unreadable(str(message), self._previous.stamp_ns, self._previous.frame_id)
        else:
            frame = self._decode(message, calibration, tree)
        self._previous = frame
        return replace(frame, source=self._source) if frame.problem else frame

    def _decode(self, message: Any, calibration: Any, tree: TransformTree) -> Frame:
        intensity = partner(message, self.intensities, self._pairing_ns)
        while intensity is not None and self.intensities[0] is not intensity:
            self.intensities.popleft()
        try:
            frame = self._decoder.frame(message, calibration, intensity)
        except InputError as error:
            return Frame.unreadable(str(error), stamp_ns(message), message.header.frame_id)
        if self.topics.intensity and intensity is None:
            frame = replace(frame, intensity_problem=f"no image on {self.topics.intensity} has the depth's stamp")
        try:
            return with_poses(frame, self._settings, tree.lookup)
        except InputError as error:
            return replace(frame, problem=str(error))


@dataclass
class _Waiting:
    stream: _Stream
    message: Any
    calibration: Any
    is_wanted: bool


class Recording:
    def __init__(
        self,
        bag: Bag,
        settings: Settings,
        notify: Callable[[str], None],
        wanted: Sequence[Topics] = (),
        intrinsics: Intrinsics | None = None,
    ) -> None:
        """`wanted` has an entry for each camera. Without any, the bag must hold one."""
        self.bag, self.settings, self._notify = bag, settings, notify
        self.cameras: list[Topics] = []
        self.registrations: list[Registration | None] = []  # for each camera whose intensity needs one
        self._first_calibrations: list[Any] = []
        for request in wanted or [Topics()]:
            topics = find_topics(bag, request, with_clouds=True)
            intensity = topics.intensity if settings.use_intensity else ""
            fit = fit_of(bag, topics, intrinsics) if intensity else None
            if fit is Fit.APART:
                notify(f"{apart(topics)}: using depth alone")
                intensity = ""
            self.registrations.append(fit if isinstance(fit, Registration) else None)
            self.cameras.append(topics := Topics(topics.depth, "" if intrinsics else topics.info, intensity))
            # Frames from before a late camera info use that one.
            self._first_calibrations.append(intrinsics or (topics.info and bag.first(topics.info)))
            if not self._first_calibrations[-1] and bag.types[topics.depth] != CLOUD_TYPE:
                other = "--info-topic or " if INFO_TYPE in bag.types.values() else ""
                raise InputError(f"no calibration for {topics.depth}: add {other}--intrinsics FX,FY,CX,CY")
        bag.layout.check_depth(has_unit=bool(settings.depth_unit))
        names = [topics.depth for topics in self.cameras]
        if len(names) > MAX_CAMERAS or len(set(names)) < len(names):
            raise InputError(f"give up to {MAX_CAMERAS} different depth topics, got {', '.join(names)}")

    def __len__(self) -> int:
        return sum(self.bag.counts[topics.depth] for topics in self.cameras)

    def has_intensity(self) -> bool:
        return any(topics.intensity for topics in self.cameras)

    def rate(self) -> float:
        """The first camera's frames a second, from its first few stamps."""
        messages = islice(self.bag.messages([self.cameras[0].depth]), 15)
        stamps = [stamp_ns(message) for _, message in messages if not isinstance(message, InputError)]
        span = (stamps[-1] - stamps[0]) / 1e9 if stamps else 0
        return (len(stamps) - 1) / span if span > 0 else 10.0

    def __iter__(self) -> Iterator[Frame]:
        """A bad message gives an unreadable frame; a bag with nothing else is an error."""
        leading: list[Frame] | None = []
        told: set[tuple[int, str]] = set()
        heard: dict[int, float] = {}
        for frame in self.excerpt():
            if leading is not None and frame.problem:
                leading.append(frame)
                continue
            for ready in [*(leading or []), frame]:
                for source, problem, outcome in self._troubles(ready, heard):
                    if (source, outcome) not in told:
                        told.add((source, outcome))
                        self._notify(f"at {ready.stamp:.3f} s on {self.cameras[source].depth}, {problem}: {outcome}")
                yield ready
            leading = None
        if leading:
            raise InputError(f"no usable frame on {self.cameras[leading[0].source].depth}: {leading[0].problem}")

    def _troubles(self, frame: Frame, heard: dict[int, float]) -> Iterator[tuple[int, str, str]]:
        """Cameras, what is wrong with them, and what follows. `heard` keeps each one's newest stamp."""
        if frame.problem:
            yield frame.source, frame.problem, "reported as blind"
        if frame.intensity_problem:
            yield frame.source, frame.intensity_problem, "using depth alone"
        heard[frame.source] = frame.stamp
        for source in range(len(self.cameras)):
            if frame.stamp - heard.setdefault(source, frame.stamp) > self.settings.timeout:
                yield source, "the camera is silent", "its view is not watched"

    def excerpt(self, numbers: Container[int] | None = None) -> Iterator[Frame]:
        """The frames with these numbers, counted from 0, or all. The others are not decoded."""
        tree, moving = static_transforms(self.bag), moving_topics(self.bag)
        cameras = zip(self.cameras, self._first_calibrations, self.registrations, strict=True)
        streams = [_Stream(source, *camera, self.settings) for source, camera in enumerate(cameras)]
        names = [name for topics in self.cameras for name in (topics.depth, topics.info, topics.intensity)]
        waiting, counter = deque[_Waiting](), count()
        for topic, message in self.bag.messages([*names, *moving]):
            is_readable = not isinstance(message, InputError)
            if topic in moving and is_readable:
                tree.add(message, static=False)
            for stream in streams:
                if topic == stream.topics.depth:
                    is_wanted = numbers is None or next(counter) in numbers
                    waiting.append(_Waiting(stream, message, stream.calibration, is_wanted))
                elif topic == stream.topics.info and is_readable:
                    stream.calibration = message
                    _recalibrate(waiting, stream)
                elif topic == stream.topics.intensity and is_readable:
                    stream.intensities.append(message)
            if len(waiting) > _LOOKAHEAD * len(streams) and (oldest := waiting.popleft()).is_wanted:
                yield oldest.stream.frame(oldest.message, oldest.calibration, tree)
        yield from (each.stream.frame(each.message, each.calibration, tree) for each in waiting if each.is_wanted)


def _recalibrate(waiting: deque[_Waiting], stream: _Stream) -> None:
    """After a change of size, the new info may follow its first image."""
    last = next((entry for entry in reversed(waiting) if entry.stream is stream), None)
    if last and not isinstance(last.message, InputError) and stamp_ns(last.message) == stamp_ns(stream.calibration):
        last.calibration = stream.calibration
