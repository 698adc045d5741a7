"""Runs the real node on a recording, over DDS, and leaves a video and a summary."""

import os
import statistics
import time
from pathlib import Path

import numpy as np
import typer

from depth_ped_detector.console import progress, run_command, say
from depth_ped_detector.io.obstacles import POINT
from depth_ped_detector.io.sources import open_frames
from depth_ped_detector.io.video import video
from depth_ped_detector.settings import Settings
from tests.harness import Harness


def demo(bag: Path) -> None:
    output = Path("out/demo")
    (output / "demo.mp4").unlink(missing_ok=True)
    round_trips, ids = [], set[int]()
    with (
        open_frames(bag, Settings()) as frames,
        Harness(domain=1 + os.getpid() % 100) as node,
        video(output / "demo.mp4", frames.rate()) as write,
    ):
        say("Starting the node. Its first start compiles the kernels, which takes about 40 s.")
        node.listen("poses", "obstacles", "debug_image")
        player = node.connect(frames.has_intensity())
        for frame in progress(frames, "Playing", len(frames)):
            start = time.perf_counter()
            image = node.step(player, frame)
            round_trips.append(time.perf_counter() - start)
            write(np.reshape(image.data, (image.height, image.width, 3)))
        node.pause(0.2)
        counts = [len(message.poses) for message in node.heard["poses"]]
        for cloud in node.heard["obstacles"]:
            ids.update(np.frombuffer(cloud.data, POINT)["id"].tolist())
    summary = (
        f"frames: {len(round_trips)}\n"
        f"frames with people: {np.count_nonzero(counts)}\n"
        f"frames with no answer, because the camera was blind: {len(round_trips) - len(counts)}\n"
        f"most people at once: {max(counts, default=0)}\n"
        f"tracks: {len(ids)}\n"
        f"median time from publishing a frame to its debug image: {1000 * statistics.median(round_trips):.1f} ms\n"
        f"video: {output / 'demo.mp4'}\n"
    )
    (output / "summary.txt").write_text(summary)
    print(summary, end="")


if __name__ == "__main__":
    run_command(lambda: typer.run(demo))
