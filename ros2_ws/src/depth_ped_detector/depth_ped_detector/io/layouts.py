"""A recording's layout says what its topics mean. Each one gives them as a ROS driver would have."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from types import SimpleNamespace
from typing import Any, NamedTuple

from ..errors import InputError
from ..geometry.camera import Intrinsics
from ..geometry.pose import Pose
from .bag_writer import make_message
from .messages import Messages
from .scanning import Record
from .storage import IMAGE_TYPES, INFO_TYPE, Storage, parse

_MESSAGES = Messages(make_message)


class Received(NamedTuple):
    topic: str
    time_ns: int
    message: Any  # an InputError where it can't be read


class Layout:
    def __init__(self) -> None:
        self.types: dict[str, str] = {}
        self.counts: Counter[str] = Counter()
        self.renamed: dict[str, str] = {}  # from the file's own names

    def messages(self, topics: Collection[str]) -> Iterator[Received]:
        raise NotImplementedError

    def check_depth(self, has_unit: bool) -> None:
        """Raises where the depth can't be taken for what it seems. `has_unit`: the user has stated one."""


class RosLayout(Layout):
    """A driver's own topics."""

    def __init__(self, storage: Storage) -> None:
        super().__init__()
        self._storage, self.types, self.counts = storage, storage.types, storage.counts

    def messages(self, topics: Collection[str]) -> Iterator[Received]:
        for record in self._storage.records(topics):
            yield Received(record.channel.topic, record.received_ns, parse(record)[0])


class ViewerLayout(Layout):
    """What a camera maker's viewer records: streams of images, each with one calibration."""

    def __init__(self, storage: Storage) -> None:
        super().__init__()
        self._storage = storage
        self._streams: dict[str, str] = {}  # by the file's image topic
        self._sent_once: dict[str, Any] = {}

    def add_images(self, stream: str, recorded: str) -> None:
        topic = f"/{stream}/image_raw" + ("" if self._storage.types[recorded] == IMAGE_TYPES[0] else "/compressed")
        self._streams[recorded], self.renamed[recorded] = stream, topic
        self.types[topic], self.counts[topic] = self._storage.types[recorded], self._storage.counts[recorded]

    def add_calibration(
        self, stream: str, size: Sequence[int], camera: Intrinsics, coefficients: Sequence[float], is_fisheye: bool
    ) -> str:
        """`size` is the width and the height. Returns the new topic."""
        info = make_message(
            INFO_TYPE,
            header=_MESSAGES.header(0, _frame_id(stream)),
            width=size[0],
            height=size[1],
            distortion_model="equidistant" if is_fisheye else "plumb_bob",
            d=coefficients,
            k=camera.matrix().ravel(),
        )
        return self._send_once(f"/{stream}/camera_info", info)

    def add_transform(self, stream: str, parent: str, pose: Pose) -> None:
        """`pose` is the stream's, in the frame of `parent`."""
        self._send_once(f"/{stream}/tf_static", _MESSAGES.transforms(0, _frame_id(parent), _frame_id(stream), pose))

    def _send_once(self, topic: str, message: Any) -> str:
        self._sent_once[topic] = message
        self.types[topic], self.counts[topic] = message.__msgtype__, 1
        return topic

    def messages(self, topics: Collection[str]) -> Iterator[Received]:
        yield from (Received(topic, 0, message) for topic, message in self._sent_once.items() if topic in topics)
        if recorded := [name for name in self._streams if self.renamed[name] in topics]:
            yield from self.images(recorded)

    def images(self, recorded: list[str]) -> Iterator[Received]:
        """From these topics of the file."""
        raise NotImplementedError

    def as_from_driver(self, record: Record, image: Any, depth_unit: float) -> Received:
        """The files give all streams one frame id, which would put them on the same pixels."""
        stream = self._streams[record.channel.topic]
        if not isinstance(image, InputError):
            image.header.frame_id = _frame_id(stream)
            image = with_unit(image, depth_unit) if stream == "depth" else image
        return Received(self.renamed[record.channel.topic], record.received_ns, image)


def with_unit(image: Any, depth_unit: float) -> Any:
    """The message, with the metres in one count for the decoder."""
    if not 0 <= depth_unit <= 1:
        return InputError(f"the recording's depth unit, {depth_unit:g} m, can't be right")
    # A float32 doesn't hold a millimetre exactly.
    return SimpleNamespace(**vars(image), depth_unit=round(depth_unit, 9))


def _frame_id(stream: str) -> str:
    return f"{stream}_optical_frame"
