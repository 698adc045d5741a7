"""People detection in depth images, on the CPU."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .detect.detector import Detector
    from .detect.people import People
    from .errors import InputError
    from .geometry.camera import Intrinsics
    from .geometry.pose import Pose
    from .world.tracker import Tracker

__all__ = ["Detector", "InputError", "Intrinsics", "People", "Pose", "Tracker"]

_HOMES = {
    "Detector": "detect.detector",
    "InputError": "errors",
    "Intrinsics": "geometry.camera",
    "People": "detect.people",
    "Pose": "geometry.pose",
    "Tracker": "world.tracker",
}


def __getattr__(name: str) -> Any:
    # Imported on first use, so that `--help` doesn't wait for numba.
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f".{_HOMES[name]}", __name__), name)
