"""The topics that camera drivers publish by default."""

import re
from dataclasses import dataclass


@dataclass(frozen=True)
class Preset:
    """Names are relative, so that a namespace selects one camera among several."""

    depth: str
    info: str
    intensity: str = "intensity/image"  # only set where the infrared is on the depth's pixels and has no dots
    link_frame: bool = False  # a frame id without "optical" in it has x forward
    noiseless: bool = False


def _beside(depth: str, intensity: str = Preset.intensity, simulated: bool = False) -> Preset:
    return Preset(depth, depth.rpartition("/")[0] + "/camera_info", intensity, simulated, simulated)


PRESETS = {
    "generic": _beside("depth/image"),
    "realsense": _beside("camera/camera/depth/image_rect_raw"),
    "orbbec": _beside("camera/depth/image_raw"),
    "orbbec_femto": _beside("camera/depth/image_raw", "camera/ir/image_raw"),
    "azure_kinect": _beside("depth/image_raw", "ir/image_raw"),
    "xtion": _beside("camera/depth/image_raw"),
    "kinect_v1": _beside("camera/depth/image_raw"),
    "kinect_ros2": _beside("kinect/depth/image_raw"),
    "kinect_v2": _beside("kinect2/sd/image_depth_rect", "kinect2/sd/image_ir_rect"),
    "oak": _beside("oak/stereo/image_raw"),
    "zed": _beside("zed/zed_node/depth/depth_registered"),
    "ifm": _beside("ifm3d/camera/distance", "ifm3d/camera/amplitude"),
    "gazebo": _beside("rgbd_camera/depth_image", simulated=True),
}


def base_topic(topic: str) -> str:
    """The name without image_transport's suffix for a compressed stream."""
    return re.sub("/(compressed|compressedDepth|zstd)$", "", topic)


def is_by_product(topic: str) -> bool:
    """An image that is neither a camera's depth nor its picture."""
    return re.search("confidence|noise|debug_image", topic) is not None


def looks_like_intensity(topic: str) -> bool:
    return re.search(r"[/_](ir|infra1?|infrared|amplitude|intensity)([/_]|$)", "/" + topic) is not None


def looks_like_depth(topic: str) -> bool:
    if is_by_product(topic) or (looks_like_intensity(topic) and "aligned_depth" not in topic):
        return False
    return re.search("depth|distance|stereo/image", topic, re.IGNORECASE) is not None


def is_rectified(topic: str) -> bool:
    return re.search(r"(^|_)(rect|rectified|registered)(_|$)", base_topic(topic).rpartition("/")[2]) is not None


def is_radial(topic: str) -> bool:
    """ifm's `distance` image holds the distance along each ray."""
    return base_topic(topic).rpartition("/")[2] == "distance"


def has_inverse_lens(topic: str) -> bool:
    """ifm's driver sends coefficients that lead from a pixel to its ray, where ROS means the other way."""
    return is_radial(topic) or re.search("ifm3d.*/rgb$", base_topic(topic)) is not None
