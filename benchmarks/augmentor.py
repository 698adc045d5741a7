"""Times the shipped generator beside the paper's, and `psgan augment` on a short and a long bag."""

import json
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from itertools import cycle
from pathlib import Path

import cv2
import numpy as np
import typer

from depth_ped_detector.console import run_command
from depth_ped_detector.io.bag_writer import BagWriter, make_message
from depth_ped_detector.io.messages import Messages
from ped_training.evaluation.paintings import staged
from ped_training.gan.presets import PRESETS
from ped_training.simulation.scenes import LENSES
from ped_training.simulation.sites import Site
from psgan_augmentor.painting.generator import Generator
from psgan_augmentor.painting.painter import Painter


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


def write_bag(folder: Path, count: int) -> None:
    """VGA colour and depth of a hall."""
    site, messages = Site(1), Messages(make_message)
    site.lens = LENSES["kinect1_vga"]
    frames = cycle([frame for frame, _ in site.frames(40, visit=0, people=0)])
    with BagWriter(folder) as bag:
        for index, frame in zip(range(count), frames, strict=False):
            colour = cv2.applyColorMap(frame.intensity, cv2.COLORMAP_PINK)
            frame = replace(frame, intensity=colour, stamp_ns=10**9 + index * 10**8)
            for topic, message in messages.camera_messages(frame).items():
                bag.write(f"/{topic}", frame.stamp_ns, message)


def augment(bag: Path, output: Path) -> None:
    start = time.perf_counter()
    process = subprocess.Popen(
        [Path(sys.executable).with_name("psgan"), "augment", bag, "-o", output], stderr=subprocess.DEVNULL
    )
    memory = os.wait4(process.pid, 0)[2].ru_maxrss / 1024
    seconds = time.perf_counter() - start
    counts = json.loads((output / "manifest.json").read_text())["counts"].values()
    frames, people = (sum(split[name] for split in counts) for name in ("frames", "added labels"))
    cost = f"{seconds:.1f} s, {frames / seconds:.1f} a second, {memory:.0f} MB"
    print(f"{frames} frames, {people / frames:.2f} people each: {cost}")


def measure(frames: int = 200) -> None:
    """Times include the command's start."""
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        for count in (frames, 10 * frames):
            write_bag(scratch / f"bag{count}", count)
            augment(scratch / f"bag{count}", scratch / f"out{count}")
    people_a_second()


if __name__ == "__main__":
    run_command(lambda: typer.run(measure))
