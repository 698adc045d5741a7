"""The doctor's checks of this computer. They need no ROS."""

import os
import platform
from collections.abc import Iterator

import cv2
import numba
import numpy as np

from ..console import say
from ..detect.detector import Detector
from ..kernels import processor
from ..kernels.compiler import UNCACHED
from ..kernels.instructions import BEST
from .doctor_findings import FAIL, OK, WARN, Finding
from .kernels import NO_CACHE, compile_kernels, load_if_cached
from .types import is_installed

_OPTIONAL = {
    "tf2_ros": "transforms",
    "vision_msgs": "~/detections and ~/detections_2d",
    "launch_ros": "ros2 launch",
}


def check_install(detector: Detector) -> Iterator[Finding]:
    libraries = f"NumPy {np.__version__}, OpenCV {cv2.__version__}, numba {numba.__version__}"
    yield Finding(OK, "Python", f"{platform.python_version()}, with {libraries}")
    yield Finding(OK, "processor", f"{processor.NAME}, with {BEST.name}")
    yield _check_kernels(detector)
    yield from _check_ros()


def _check_kernels(detector: Detector) -> Finding:
    if load_if_cached(detector):
        return Finding(OK, "kernels", "compiled")
    say("Compiling the kernels")
    compile_kernels(detector)
    return Finding(WARN, "kernels", NO_CACHE) if UNCACHED else Finding(OK, "kernels", "compiled just now")


def _check_ros() -> Iterator[Finding]:
    if not is_installed("rclpy"):
        yield Finding(FAIL, "ROS", "rclpy is missing: source your ROS 2 distribution, or install the `ros` extra")
        return
    distribution, domain = os.environ.get("ROS_DISTRO") or "rclpy alone", os.environ.get("ROS_DOMAIN_ID") or 0
    yield Finding(OK, "ROS", f"{distribution}, in domain {domain}")
    if missing := {package: use for package, use in _OPTIONAL.items() if not is_installed(package)}:
        yield Finding(WARN, "packages", f"no {', '.join(missing)}, and so no {', '.join(missing.values())}")
