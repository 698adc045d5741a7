"""The doctor's checks of one camera. Its last frames go through the node's own decoder and pipeline."""

import math
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from ..detect.observing import observe
from ..detect.scale import ScaleWatch
from ..errors import InputError
from ..geometry.camera import Intrinsics
from ..geometry.floor import fit_floor
from ..geometry.pose import Pose
from ..io.clouds import is_cloud
from ..io.frames import Decoder, with_poses
from ..io.images import encoding_of, stamp_ns
from ..io.topics import Topics
from ..pipeline import Pipeline
from ..report import Report
from ..sensing.faults import calibration_fault
from ..sensing.frame import Frame
from ..sensing.view import View
from ..settings import DEFAULT_TRACKING_FRAME, Settings
from .doctor_findings import FAIL, OK, WARN, Finding
from .health import FLOOR_WARNING, TOLERATED_LOSS
from .stamps import LossCounter, age_fault

Lookup = Callable[[str, str, int], Pose]
_KEPT_FRAMES = 30  # a second, which is enough to see a frozen picture
_TOLERATED_HEIGHT_M = 0.15
_LOSS_ADVICE = "Fast DDS loses large images unless the driver has large_images.xml: see docs/cameras.md"
_ANY_LENS = Intrinsics(500, 500, 320, 240)


@dataclass
class Heard:
    """What came from one camera."""

    topics: Topics
    seconds: float
    stamps_ns: list[int] = field(default_factory=list)
    arrivals_ns: list[int] = field(default_factory=list)  # by this computer's clock
    messages: deque[Any] = field(default_factory=lambda: deque(maxlen=_KEPT_FRAMES))
    info: Any | None = None
    intensity: Any | None = None
    ended_ns: int = 0  # when the listening did
    clock_ns: int | None = None  # the last time on /clock

    def add(self, message: Any, arrival_ns: int) -> None:
        self.stamps_ns.append(stamp_ns(message))
        self.arrivals_ns.append(arrival_ns)
        self.messages.append(message)


def check_camera(heard: Heard, settings: Settings, lookup: Lookup) -> Iterator[Finding]:
    """It stops where a failure leaves nothing to check."""
    if len(heard.messages) < 2:
        yield Finding(FAIL, "rate", f"{len(heard.messages)} frames came in {heard.seconds:g} s. {_LOSS_ADVICE}")
        return
    yield _rate(heard, settings)
    yield _losses(heard)
    yield (clock := _clock(heard, settings))
    yield (images := _images(heard, settings))
    if images.level == FAIL:
        return
    settings = replace(settings, **Settings.parse(images.parameters | clock.parameters))
    try:
        frames = _calibrated_frames(heard, settings)
    except InputError as error:
        yield Finding(FAIL, "calibration", str(error))
        return
    yield _calibration(frames[-1])
    try:
        frames = [_with_poses(frame, settings, lookup, frames[-1]) for frame in frames]
    except InputError as error:
        yield Finding(FAIL, "transforms", str(error))
        return
    yield _transforms(frames[-1], settings, lookup)
    pipeline = Pipeline(settings)
    *_, report = map(pipeline.process, frames)
    view = View.of(frames[-1], report.roll)
    watch, model = ScaleWatch(pipeline.detector.model), pipeline.detector.model
    scale_fault = "" if settings.depth_unit else watch.fault(view, observe(model, view))
    yield Finding(FAIL, "units", scale_fault) if scale_fault else _units(frames[-1])
    if not scale_fault:
        yield _view(report)
    if not report.people.is_broken:
        yield _mount(report, view)


def _rate(heard: Heard, settings: Settings) -> Finding:
    gaps = np.diff(heard.arrivals_ns) / 1e9
    if (silence := (heard.ended_ns - heard.arrivals_ns[-1]) / 1e9) > max(settings.timeout, 2 * gaps.max()):
        return Finding(FAIL, "rate", f"the frames stopped coming {silence:.1f} s before the end")
    text = f"{1 / max(gaps.mean(), 1e-9):.1f} Hz, and the longest pause was {gaps.max():.2f} s"
    if gaps.max() <= settings.timeout:
        return Finding(OK, "rate", text)
    timeout = f"{min(1.5 * gaps.max(), 60):.1f}"
    return Finding(WARN, "rate", f"{text}, after which the camera is blind at the usual timeout", {"timeout": timeout})


def _losses(heard: Heard) -> Finding:
    counter = LossCounter()
    for stamp in heard.stamps_ns:
        counter.note(stamp)
    sent = counter.lost + len(heard.stamps_ns)
    text = f"{counter.lost} of {sent}"
    if counter.lost <= TOLERATED_LOSS * sent:
        return Finding(OK, "lost frames", text)
    return Finding(WARN, "lost frames", f"{text}. {_LOSS_ADVICE}")


def _clock(heard: Heard, settings: Settings) -> Finding:
    stamp, arrival = heard.stamps_ns[-1], heard.arrivals_ns[-1]
    age = (arrival - stamp) / 1e9
    if stamp == heard.stamps_ns[0]:
        return Finding(WARN, "clock", "the stamps don't advance", {"stamps": "arrival"})
    if not age_fault(stamp, arrival, settings.timeout):
        return Finding(OK, "clock", f"a frame is {1000 * age:.0f} ms old when it arrives")
    if heard.clock_ns and not age_fault(stamp, heard.clock_ns, settings.timeout):
        return Finding(OK, "clock", "the stamps follow /clock", {"use_sim_time": "true"})
    text = f"the stamps are {abs(age):.1f} s {'behind' if age > 0 else 'ahead of'} this computer's clock"
    return Finding(WARN, "clock", f"{text}: set both by one clock, or use the time of arrival", {"stamps": "arrival"})


def _images(heard: Heard, settings: Settings) -> Finding:
    message = heard.messages[-1]

    def decoded(unit: float) -> Frame:
        return Decoder(heard.topics.depth, replace(settings, depth_unit=unit)).frame(
            message, _ANY_LENS, heard.intensity
        )

    try:
        frame = decoded(settings.depth_unit)
    except InputError as error:
        try:
            decoded(0.001)
        except InputError:
            return Finding(FAIL, "images", str(error))
        return Finding(WARN, "images", "floats in millimetres, where ROS has metres", {"depth_unit": "0.001"})
    height, width = frame.depth.shape
    text = "a point cloud" if is_cloud(message) else f"{width}x{height}, {encoding_of(message)}"
    if frame.intensity is not None:
        return Finding(OK, "images", f"{text}, with intensity on {heard.topics.intensity}")
    return Finding(OK, "images", f"{text}, without intensity")


def _calibrated_frames(heard: Heard, settings: Settings) -> list[Frame]:
    if heard.info is None and not is_cloud(heard.messages[-1]):
        raise InputError(f"{heard.topics.info} is silent" if heard.topics.info else "no CameraInfo topic belongs to it")
    decoder = Decoder(heard.topics.depth, settings)
    frames = [decoder.frame(message, heard.info) for message in heard.messages]
    if fault := calibration_fault(frames[-1].camera, frames[-1].depth.shape, frames[-1].is_cropped):
        raise InputError(fault)
    if settings.stamps == "header":
        return frames
    return [replace(frame, stamp_ns=at) for frame, at in zip(frames, heard.arrivals_ns[-len(frames) :], strict=True)]


def _calibration(frame: Frame) -> Finding:
    camera, (height, width) = frame.camera, frame.depth.shape
    across, down = (2 * math.degrees(math.atan(side / 2)) for side in (width / camera.fx, height / camera.fy))
    lens = ", through a lens that is straightened" if frame.distortion else ""
    return Finding(OK, "calibration", f"a view of {across:.0f} by {down:.0f} degrees{lens}")


def _with_poses(frame: Frame, settings: Settings, lookup: Lookup, last: Frame) -> Frame:
    """The first frames may be older than the first transform that was heard, so all get the last one's."""
    return replace(with_poses(replace(frame, stamp_ns=last.stamp_ns), settings, lookup), stamp_ns=frame.stamp_ns)


def _transforms(frame: Frame, settings: Settings, lookup: Lookup) -> Finding:
    targets = dict.fromkeys([settings.base_frame, settings.fixed_frame or DEFAULT_TRACKING_FRAME])
    for target in targets:
        try:
            lookup(target.lstrip("/"), frame.frame_id, frame.stamp_ns)
        except InputError as error:
            return Finding(WARN, "transforms", f"{error}. A robot that moves needs them")
    return Finding(OK, "transforms", f"from {frame.frame_id} to {' and '.join(targets)}")


def _units(frame: Frame) -> Finding:
    metres = frame.depth[frame.depth > 0] / 1000
    if not len(metres):
        return Finding(WARN, "units", "no pixel has a reading")
    near, far = np.percentile(metres, (3, 97))
    text = f"{len(metres) / frame.depth.size:.0%} of the pixels have a reading, from about {near:.1f} to {far:.1f} m"
    return Finding(OK, "units", text)


def _view(report: Report) -> Finding:
    people = report.people
    if people.status == "blind":
        return Finding(FAIL if people.is_broken else WARN, "view", people.blind_reason)
    return Finding(OK, "view", f"people in it: {len(people)}")


def _mount(report: Report, view: View) -> Finding:
    if report.floor is None or report.floor_source == "unknown":
        return Finding(WARN, "mount", FLOOR_WARNING)
    height = report.to_world.translation[2] - report.floor
    pitch = report.to_world.pitch_degrees
    text = f"{height:.2f} m high, {pitch:.0f} degrees down, rolled by {report.roll}"
    if report.floor_source == "fit":
        return Finding(OK, "mount", f"{text}, by the floor in view")
    fitted = fit_floor(view.grid.millimetres, view.grid.camera)
    if fitted and abs(fitted.translation[2] - height) > _TOLERATED_HEIGHT_M:
        seen = f"the lowest level surface in view is {fitted.translation[2]:.2f} m below the camera"
        return Finding(WARN, "mount", f"{text}, by tf, but {seen}. Is base_frame on the floor?")
    return Finding(OK, "mount", f"{text}, by tf")
