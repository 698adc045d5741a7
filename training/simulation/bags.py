"""Writes frames as the bag that a robot would have recorded."""

from collections.abc import Iterable
from pathlib import Path

from depth_ped_detector.io.bag_writer import BagWriter, make_message
from depth_ped_detector.io.messages import Messages
from depth_ped_detector.sensing.frame import Frame
from depth_ped_detector.settings import DEFAULT_TRACKING_FRAME

_TOPICS = {
    "depth/camera_info": ("/camera/depth/camera_info", "/camera/color/camera_info"),
    "intensity/image": ("/camera/color/image_raw",),
    "depth/image": ("/camera/depth/image_raw",),
}


def write_bag(folder: Path, frames: Iterable[Frame]) -> Path:
    """A frame's intensity becomes a colour stream that is aligned to the depth."""
    messages = Messages(make_message)
    with BagWriter(folder) as bag:
        for frame in frames:
            if frame.pose:
                odometry = messages.transforms(frame.stamp_ns, DEFAULT_TRACKING_FRAME, frame.frame_id, frame.pose)
                bag.write("/tf", frame.stamp_ns, odometry)
            for name, message in messages.camera_messages(frame).items():
                for topic in _TOPICS[name]:
                    bag.write(topic, frame.stamp_ns, message)
    return folder
