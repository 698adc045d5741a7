"""Times the shipped generator beside the paper's, and `psgan augment` on a short and a long bag."""

import json
import time
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from ped_training.evaluation.paintings import staged
from ped_training.gan.presets import PRESETS
from ped_training.simulation.scenes import LENSES
from ped_training.simulation.sites import Site
from psgan_augmentor.painting.generator import Generator
from psgan_augmentor.painting.painter import Painter

from .clock import run
from .scenes import to_and_fro, write_bag


def people_a_second(rounds: int = 5) -> None:
    """Each at its best batch. Speed doesn't depend on the weights, so the paper's network is left untrained."""
    rng = np.random.default_rng(0)
    picture, person = staged(rng.integers(0, 255, (480, 640, 3), np.uint8), 180, rng)
    painters = {"shipped": Painter(), "paper": Painter(Generator(PRESETS["paper"].generator).eval())}
    rates: dict[str, dict[int, list[float]]] = {name: {1: [], 3: [], 12: []} for name in painters}
    for _ in range(rounds):
        for name, painter in painters.items():
            for batch, found in rates[name].items():
                start = time.perf_counter()
                painter.paint(picture, [person] * batch, rng)
                found.append(batch / (time.perf_counter() - start))
    shipped, paper = (max(np.median(found) for found in by_batch.values()) for by_batch in rates.values())
    print(f"people a second: shipped {shipped:.0f}, paper {paper:.1f}, {shipped / paper:.1f} times")


def measure(scratch: Path, frames: int = 200) -> None:
    """On VGA colour and depth of a hall. Times include the command's start."""
    site = Site(1)
    site.lens = LENSES["kinect1_vga"]
    views = [replace(f, intensity=cv2.applyColorMap(f.intensity, cv2.COLORMAP_PINK)) for f, _ in site.frames(40, 0, 0)]
    for count in (frames, 10 * frames):
        bag, output = write_bag(scratch / f"hall {count}", to_and_fro(views, count, 10**8)), scratch / f"set {count}"
        seconds, memory = run("psgan", "augment", bag, "-o", output)
        counts = json.loads((output / "manifest.json").read_text())["counts"].values()
        made, people = (sum(split[name] for split in counts) for name in ("frames", "added labels"))
        cost = f"{seconds:.1f} s, {made / seconds:.1f} a second, {memory:.0f} MB"
        print(f"psgan augment, {made} frames, {people / made:.2f} people each: {cost}")
    people_a_second()
