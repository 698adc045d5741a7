"""Turns a perfect rendering into what a real camera would deliver."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from .raster import Canvas

KINDS = ("structured_light", "active_stereo", "tof")


def smooth_noise(shape: tuple[int, ...], grain: float, rng: np.random.Generator) -> np.ndarray:
    """Noise of about unit spread, in blotches `grain` pixels across."""
    height, width = shape
    coarse = rng.standard_normal((int(height / grain) + 2, int(width / grain) + 2), np.float32)
    return cv2.resize(coarse, (width, height), interpolation=cv2.INTER_LINEAR) * 1.4


@dataclass(frozen=True)
class Sensor:
    kind: str
    near: float
    far: float
    noise: float  # metres of range noise at 1 m
    ragged: float  # radians by which outlines wander
    baseline: float  # metres from the projector or second camera, signed by side
    dropout: float  # how readily dark and slanted surfaces return nothing, 0 to 1
    smear: float  # the share of outline pixels that float between two surfaces
    materials: int = 0  # seeds how each surface reflects, the same in every frame of a clip

    @classmethod
    def random(cls, kind: str, rng: np.random.Generator) -> "Sensor":
        return replace(cls._typical(kind, rng), materials=int(rng.integers(2**31)))

    @classmethod
    def _typical(cls, kind: str, rng: np.random.Generator) -> "Sensor":
        between, side = rng.uniform, rng.choice([-1, 1])
        dropout = between(0, 1) ** 1.5
        if kind == "tof":
            far, noise = between(5, 12), between(0.001, 0.007)
            return cls(kind, between(0.2, 0.5), far, noise, between(0, 0.001), 0.01, dropout, between(0, 0.6))
        if kind == "active_stereo":
            noise, ragged, smear = between(0.002, 0.006), between(0.002, 0.006), between(0, 0.9)
            return cls(kind, between(0.2, 0.45), between(8, 16), noise, ragged, side * 0.05, dropout / 2, smear)
        noise, ragged, baseline = between(0.0008, 0.002), between(0.001, 0.004), side * between(0.02, 0.08)
        return cls(kind, between(0.4, 0.55), between(6, 10), noise, ragged, baseline, dropout, 0.0)

    def measure(self, canvas: Canvas, rng: np.random.Generator) -> np.ndarray:
        """uint16 millimetres, with 0 for no reading."""
        return self._sense(canvas, rng)[0]

    def insert(self, canvas: Canvas, recorded: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """`recorded` depth with the canvas's people and their shadows in it. Other pixels stay as they were."""
        readings, touched = self._sense(canvas, rng)
        return np.where(touched, readings, recorded)

    def _sense(self, canvas: Canvas, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """The readings, and which of them a person has changed."""
        shape, focal = canvas.depth.shape, canvas.camera.fx
        grain = max(focal * (0.03 if self.kind == "active_stereo" else 0.012), 1.5)
        columns, rows = np.meshgrid(*(np.arange(side, dtype=np.float32) for side in shape[::-1]))
        wander = [axis + smooth_noise(shape, grain, rng) * (self.ragged * focal) for axis in (columns, rows)]
        materials = np.random.default_rng(self.materials)
        darkness = materials.exponential(0.22, canvas.part_count).astype(np.float32)
        darkness[canvas.dark_parts] *= 3
        darkness = darkness[canvas.part]
        depth, facing, darkness, owner = (
            cv2.remap(image, *wander, cv2.INTER_NEAREST, borderMode=cv2.BORDER_REPLICATE)
            for image in (np.minimum(canvas.depth, 30), canvas.facing, darkness, canvas.owner)
        )

        # Seen from the projector, a nearer surface slides over what lies beside it.
        direction = 1 if self.baseline > 0 else -1
        projected = (columns * direction + abs(self.baseline) * focal / depth)[:, ::direction]
        lost = (projected < np.maximum.accumulate(projected, axis=1) - 0.5)[:, ::direction]
        of_people = np.where(owner[:, ::direction], projected, -np.inf)
        touched = (owner > 0) | (projected < np.maximum.accumulate(of_people, axis=1) - 0.5)[:, ::direction]
        weakness = darkness + 0.9 * (1 - facing) ** 4 + 0.075 * depth * (1.3 - facing)
        blotches = 0.13 * smooth_noise(shape, grain * 1.5, rng) + 0.1 * smooth_noise(shape, grain * 7, rng)
        lost |= weakness + blotches > 1.9 - 1.05 * self.dropout
        lost |= (depth < self.near) | (depth * (1 + 0.3 * blotches) > self.far)

        if self.smear:
            floating = smooth_noise(shape, 1 if self.kind == "tof" else grain, rng) < 4 * self.smear - 2
            depth = np.where(floating, 1 / cv2.blur(1 / depth, (3, 3)), depth)
        if self.kind == "tof":
            depth = depth + rng.standard_normal(shape, np.float32) * self.noise * depth * (1 + darkness)
        else:
            disparity = 1 / depth + smooth_noise(shape, grain, rng) * self.noise
            step = 0.0029 if self.kind == "structured_light" else 0.001
            depth = 1 / (np.maximum(np.rint(disparity / step), 8) * step)
        return np.where(lost, 0, depth * 1000).clip(0, 65000).astype(np.uint16), touched

    def photograph(self, canvas: Canvas, rng: np.random.Generator) -> np.ndarray:
        """8-bit intensity."""
        shape = canvas.depth.shape
        albedo, pattern = np.random.default_rng([self.materials, 1]).random((canvas.part_count, 2), np.float32).T
        texture = smooth_noise(shape, max(canvas.camera.fx * 0.03, 2), rng)
        light = (0.1 + 0.8 * albedo)[canvas.part] * (1 + (0.3 * pattern**3)[canvas.part] * texture)
        light *= 0.35 + 0.65 * canvas.facing
        if self.kind == "tof":  # lit by the camera itself
            light *= 3 / (1 + np.minimum(canvas.depth, 30) ** 1.5)
        grey = 230 * np.sqrt(cv2.GaussianBlur(light.clip(0), (3, 3), 0.6))
        return (grey + 2 * rng.standard_normal(shape, np.float32)).clip(0, 255).astype(np.uint8)
