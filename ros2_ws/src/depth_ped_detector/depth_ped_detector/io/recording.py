"""One camera's frames from a bag, with calibration, intensity and pose matched to each."""

from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import islice
from typing import Any

from ..errors import InputError
from ..geometry.camera import Intrinsics
from ..sensing.frame import Frame
from ..settings import Settings
from .bag import Bag
from .frames import build_frame, partner, with_pose
from .images import stamp_ns
from .topics import Topics, find_topics
from .transforms import TransformTree

# A depth message is held back for this many more, since its intensity and pose may be recorded after it.
_LOOKAHEAD = 6


class Recording:
    def __init__(
        self,
        bag: Bag,
        settings: Settings,
        notify: Callable[[str], None],
        topics: Topics | None = None,
        intrinsics: Intrinsics | None = None,
    ) -> None:
        self.bag, self.settings, self._notify = bag, settings, notify
        self.topics = find_topics(bag, topics or Topics())
        if not settings.use_intensity:
            self.topics = replace(self.topics, intensity="")
        if intrinsics:
            self.topics = replace(self.topics, info="")
        # Frames from before a late camera info use that one.
        self._first_calibration = intrinsics or (self.topics.info and bag.first(self.topics.info))
        if not self._first_calibration:
            raise InputError(f"no calibration for {self.topics.depth}: add --info-topic or --intrinsics FX,FY,CX,CY")

    def __len__(self) -> int:
        return self.bag.counts[self.topics.depth]

    def has_intensity(self) -> bool:
        return bool(self.topics.intensity)

    def rate(self) -> float:
        """Frames a second, from the first few stamps."""
        messages = islice(self.bag.messages([self.topics.depth]), 15)
        stamps = [stamp_ns(message) for _, message in messages if not isinstance(message, InputError)]
        span = (stamps[-1] - stamps[0]) / 1e9 if stamps else 0
        return (len(stamps) - 1) / span if span > 0 else 10.0

    def __iter__(self) -> Iterator[Frame]:
        """A bad message gives an unreadable frame; a bag with nothing else is an error."""
        leading: list[Frame] | None = []
        told: set[str] = set()
        for frame in self._frames():
            if leading is not None and frame.problem:
                leading.append(frame)
                continue
            for ready in [*(leading or []), frame]:
                for problem, outcome in (
                    (ready.problem, "reported as blind"),
                    (ready.intensity_problem, "using depth alone"),
                ):
                    if problem and outcome not in told:
                        told.add(outcome)
                        self._notify(f"at {ready.stamp:.3f} s, {problem}: {outcome}")
                yield ready
            leading = None
        if leading:
            raise InputError(f"no usable frame on {self.topics.depth}: {leading[0].problem}")

    def _frames(self) -> Iterator[Frame]:
        topics, tree = self.topics, TransformTree()
        tf_topics = [name for name, kind in self.bag.types.items() if kind == "tf2_msgs/msg/TFMessage"]
        for _, message in self.bag.messages([name for name in tf_topics if name.endswith("tf_static")]):
            if not isinstance(message, InputError):
                tree.add(message, static=True)
        calibration, frame = self._first_calibration, Frame.unreadable("", 0, "")
        waiting: deque[list[Any]] = deque()  # each depth message, and the calibration around it
        intensities: deque[Any] = deque(maxlen=4 * _LOOKAHEAD)
        moving = [name for name in tf_topics if name.rpartition("/")[2] == "tf"]
        for topic, message in self.bag.messages([topics.depth, topics.info, topics.intensity, *moving]):
            if topic == topics.depth:
                waiting.append([message, calibration])
                if len(waiting) > _LOOKAHEAD:
                    depth, its_calibration = waiting.popleft()
                    yield (frame := self._frame(depth, its_calibration, intensities, tree, frame))
            elif isinstance(message, InputError):
                continue
            elif topic == topics.info:
                calibration = message
                # After a change of size, the new info may follow its first image.
                if (
                    waiting
                    and not isinstance(last := waiting[-1][0], InputError)
                    and stamp_ns(last) == stamp_ns(message)
                ):
                    waiting[-1][1] = message
            elif topic == topics.intensity:
                intensities.append(message)
            else:
                tree.add(message, static=False)
        for message, calibration in waiting:
            yield (frame := self._frame(message, calibration, intensities, tree, frame))

    def _frame(
        self, message: Any, calibration: Any, intensities: deque[Any], tree: TransformTree, previous: Frame
    ) -> Frame:
        if isinstance(message, InputError):
            return Frame.unreadable(str(message), previous.stamp_ns, previous.frame_id)
        intensity = partner(message, intensities)
        try:
            frame = build_frame(message, calibration, intensity, self.topics.depth, self.settings.radial_depth)
        except InputError as error:
            return Frame.unreadable(str(error), stamp_ns(message), message.header.frame_id)
        if self.topics.intensity and intensity is None:
            frame = replace(frame, intensity_problem=f"no image on {self.topics.intensity} has the depth's stamp")
        try:
            return with_pose(frame, self.settings.fixed_frame, tree.lookup)
        except InputError as error:
            return replace(frame, problem=str(error))
