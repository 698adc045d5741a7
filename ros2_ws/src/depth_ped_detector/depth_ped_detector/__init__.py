"""People detection in depth images, on the CPU."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .camera import Intrinsics, Pose
    from .detector import Detector
    from .errors import InputError
    from .people import People
    from .tracking import Tracker

__all__ = ["Detector", "InputError", "Intrinsics", "People", "Pose", "Tracker"]

_HOMES = {
    "Detector": "detector",
    "InputError": "errors",
    "Intrinsics": "camera",
    "People": "people",
    "Pose": "camera",
    "Tracker": "tracking",
}


def __getattr__(name: str) -> Any:
    # Imported on first use, so that `--help` doesn't wait for numba.
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f".{_HOMES[name]}", __name__), name)
