"""Paints 64 random people into simulated rooms: the sheet in the docs."""

from pathlib import Path

import cv2
import numpy as np
import typer

from depth_ped_detector import Pose
from depth_ped_detector.console import run_command
from depth_ped_detector.pictures import write_image
from ped_training.evaluation.paintings import contact_sheet, painted_portrait, staged
from ped_training.simulation.clips import hall
from ped_training.simulation.scenes import LENSES
from psgan_augmentor.painting.painter import Painter
from psgan_augmentor.render.raster import Canvas


def room(rng: np.random.Generator) -> np.ndarray:
    """A furnished hall in random colours, from dim to bright, with the floor below its top quarter."""
    canvas = Canvas.empty(240, 320, LENSES["kinect1"].intrinsics(), Pose.from_mount(1.5, 0.3))
    canvas.draw(hall(8, 2.5, 25, rng))
    paints = rng.uniform(0.3, 0.9, (canvas.part_count, 1)) * rng.uniform(0.75, 1, (canvas.part_count, 3))
    light = 300 * rng.uniform(0.45, 1.1) * (0.55 + 0.45 * canvas.facing[..., None])
    return np.asarray(cv2.GaussianBlur((paints[canvas.part] * light).clip(0, 255).astype(np.uint8), (3, 3), 0.7))


def main(output: Path = Path("out/painted.jpg"), model: str = "default", seed: int = 0) -> None:
    painter, rng = Painter(model), np.random.default_rng(seed)
    output.parent.mkdir(parents=True, exist_ok=True)
    write_image(
        output, contact_sheet([painted_portrait(painter, *staged(room(rng), 146, rng), rng) for _ in range(64)])
    )


if __name__ == "__main__":
    run_command(lambda: typer.run(main))
