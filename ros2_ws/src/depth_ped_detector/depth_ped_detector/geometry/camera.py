"""The pinhole model."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..errors import InputError

MAX_PIXELS = 1e6


@dataclass(frozen=True)
class Intrinsics:
    """Focal lengths and principal point, in pixels of the depth image."""

    fx: float
    fy: float
    cx: float
    cy: float

    def __post_init__(self) -> None:
        for name in ("fx", "fy", "cx", "cy"):
            # One type for every caller, so that the kernels compile once.
            object.__setattr__(self, name, float(getattr(self, name)))
        in_range = all(abs(value) <= MAX_PIXELS for value in (self.fx, self.fy, self.cx, self.cy))
        if not (in_range and min(self.fx, self.fy) >= 1 / MAX_PIXELS):
            raise InputError(f"no usable calibration: fx and fy must be positive, and all within a million, got {self}")

    @classmethod
    def parse(cls, text: str) -> Intrinsics:
        """From "fx,fy,cx,cy"."""
        try:
            return cls(*map(float, text.strip("[]() ").replace(",", " ").split()))
        except (TypeError, ValueError) as error:
            raise InputError(
                f"intrinsics must be four numbers FX,FY,CX,CY within a million, with FX and FY above 0, got {text!r}"
            ) from error

    def scaled(self, x: float, y: float) -> Intrinsics:
        """The same camera after its image is resized by these factors."""
        return Intrinsics(self.fx * x, self.fy * y, (self.cx + 0.5) * x - 0.5, (self.cy + 0.5) * y - 0.5)

    def matrix(self) -> np.ndarray:
        return np.array([[self.fx, 0, self.cx], [0, self.fy, self.cy], [0, 0, 1]])

    def unproject(self, u: np.ndarray, v: np.ndarray, z: np.ndarray) -> np.ndarray:
        """Points (..., 3) in the optical frame, from pixels and their depths."""
        return np.stack([(u - self.cx) / self.fx * z, (v - self.cy) / self.fy * z, z], axis=-1)

    def project(self, points: np.ndarray) -> np.ndarray:
        """Pixels (..., 2) of points in the optical frame."""
        return points[..., :2] / points[..., 2:] * (self.fx, self.fy) + (self.cx, self.cy)
