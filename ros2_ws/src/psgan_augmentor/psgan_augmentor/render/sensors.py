"""Turns a perfect rendering into what a real camera would deliver."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from depth_ped_detector.geometry.camera import Intrinsics

from .raster import Canvas

KINDS = ("structured_light", "active_stereo", "tof")
PHONE_LIDAR = "phone_lidar"
_BLACK = 4.0  # a darkness that no sensor reads


def smooth_noise(shape: tuple[int, ...], grain: float, rng: np.random.Generator) -> np.ndarray:
    """Noise of about unit spread, in blotches `grain` pixels across."""
    height, width = shape
    coarse = rng.standard_normal((int(height / grain) + 2, int(width / grain) + 2), np.float32)
    return cv2.resize(coarse, (width, height), interpolation=cv2.INTER_LINEAR) * 1.4


def _near_outlines(depth: np.ndarray, pixels: float) -> np.ndarray:
    side = np.ones((round(pixels) + 2,) * 2, np.uint8)
    return np.asarray(cv2.morphologyEx(depth, cv2.MORPH_GRADIENT, side) > 0.12 + 0.04 * depth**2)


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
    wobble: float = 0.0  # broad waves in the disparity, in 1/m
    edge_loss: float = 0.0  # radians around each outline that give no reading
    vignette: float = 0.0  # how much weaker the camera's own light is in the corners
    sunlight: float = 0.0  # 0 to 1: how much of the scene the sun drowns out
    blur: float = 0.0  # radians over which the driver smooths the depth

    @classmethod
    def random(cls, kind: str, rng: np.random.Generator) -> "Sensor":
        return replace(cls._typical(kind, rng), materials=int(rng.integers(2**31)))

    @classmethod
    def _typical(cls, kind: str, rng: np.random.Generator) -> "Sensor":
        between, side = rng.uniform, rng.choice([-1, 1])
        dropout = between(0, 1) ** 1.5
        if kind == PHONE_LIDAR:  # a few hundred points, filled in by a network
            return cls(kind, 0.1, between(6, 12), 0.001, 0.004, 1e-3, -1, 0, wobble=0.004, blur=between(0.004, 0.011))
        if kind == "tof":
            far, noise = between(5, 12), between(0.001, 0.007)
            return cls(kind, between(0.2, 0.5), far, noise, between(0, 0.001), 0.01, dropout, between(0, 0.6))
        if kind == "active_stereo":
            noise, ragged, smear = between(0.002, 0.006), between(0.002, 0.006), between(0, 0.9)
            return cls(kind, between(0.2, 0.45), between(8, 16), noise, ragged, side * 0.05, dropout / 2, smear)
        noise, ragged, baseline = between(0.0008, 0.002), between(0.001, 0.004), side * between(0.02, 0.08)
        return cls(kind, between(0.4, 0.55), between(6, 10), noise, ragged, baseline, dropout, 0.0)

    def worn(self, rng: np.random.Generator) -> "Sensor":
        """With some of the flaws that only some cameras, settings and places have."""
        if self.kind == PHONE_LIDAR:
            return self

        def sometimes(share: float, most: float) -> float:
            return rng.uniform(0.15, 1) * most if rng.random() < share else 0.0

        is_stereo, is_tof = self.kind == "active_stereo", self.kind == "tof"
        return replace(
            self,
            near=max(self.near, sometimes(0.15, 0.9)),
            far=rng.uniform(2.5, 5) if rng.random() < 0.08 else self.far,
            wobble=sometimes(0.7 * is_stereo, 0.012),
            edge_loss=sometimes(0.55 if is_tof else 0.15, 0.006 if is_tof else 0.016),
            vignette=sometimes(0.7 * is_tof, 2.0),
            sunlight=sometimes(0.05, 1.0),
            blur=sometimes(0.3 * is_stereo, 0.006),
        )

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
        darkness[canvas.black_parts] = _BLACK
        darkness = darkness[canvas.part]
        if canvas.glossy_parts:
            steepest = materials.uniform(0.25, 0.75)
            darkness += np.isin(canvas.part, canvas.glossy_parts) * (12 * (steepest - canvas.facing)).clip(0, _BLACK)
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
        weakness += self._lack_of_light(canvas.camera, depth, rng)
        lost |= (weakness + blotches > 1.9 - 1.05 * self.dropout) & (self.kind != PHONE_LIDAR)
        lost |= (depth < self.near) | (depth * (1 + 0.3 * blotches) > self.far)
        if self.edge_loss:
            lost |= _near_outlines(depth, self.edge_loss * focal) & (blotches > -0.15)

        if self.blur:
            depth = 1 / cv2.GaussianBlur(1 / depth, (0, 0), self.blur * focal)
        if self.wobble:
            depth = 1 / (1 / depth + smooth_noise(shape, 0.09 * focal, rng) * self.wobble).clip(1 / 30)
        if self.smear:
            floating = smooth_noise(shape, 1 if self.kind == "tof" else grain, rng) < 4 * self.smear - 2
            depth = np.where(floating, 1 / cv2.blur(1 / depth, (3, 3)), depth)
        if self.kind == "tof":
            depth = depth + rng.standard_normal(shape, np.float32) * self.noise * depth * (1 + darkness.clip(0, 2))
        else:
            disparity = 1 / depth + smooth_noise(shape, grain, rng) * self.noise
            step = 0.0029 if self.kind == "structured_light" else 0.001
            depth = 1 / (np.maximum(np.rint(disparity / step), 8) * step)
        return np.where(lost, 0, depth * 1000).clip(0, 65000).astype(np.uint16), touched

    def _lack_of_light(self, camera: Intrinsics, depth: np.ndarray, rng: np.random.Generator) -> np.ndarray | float:
        """Where the camera's own light is too faint, its readings fail one by one."""
        if not (self.vignette or self.sunlight):
            return 0.0
        rows, columns = np.ogrid[: depth.shape[0], : depth.shape[1]]
        off_axis = ((columns - camera.cx) ** 2 + (rows - camera.cy) ** 2) / (camera.cx**2 + camera.cy**2)
        sunlit = smooth_noise(depth.shape, 0.4 * camera.fx, rng) > 1 - 2 * self.sunlight
        lack = self.vignette * off_axis**2 + 0.45 * sunlit * depth.clip(0, 6)
        return np.asarray(lack * (1 + 0.25 * rng.standard_normal(depth.shape, np.float32)), np.float32)

    def photograph(self, canvas: Canvas, rng: np.random.Generator) -> np.ndarray:
        """8-bit intensity."""
        shape = canvas.depth.shape
        albedo, pattern = np.random.default_rng([self.materials, 1]).random((canvas.part_count, 2), np.float32).T
        albedo[canvas.black_parts] *= 0.1
        texture = smooth_noise(shape, max(canvas.camera.fx * 0.03, 2), rng)
        light = (0.1 + 0.8 * albedo)[canvas.part] * (1 + (0.3 * pattern**3)[canvas.part] * texture)
        light *= 0.35 + 0.65 * canvas.facing
        if self.kind == "tof":  # lit by the camera itself
            light *= 3 / np.minimum(canvas.depth, 30) ** 2
        grey = 230 * np.sqrt(cv2.GaussianBlur(light.clip(0), (3, 3), 0.6))
        return (grey + 2 * rng.standard_normal(shape, np.float32)).clip(0, 255).astype(np.uint8)
