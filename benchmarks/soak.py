"""The node's latency and memory over a long run."""

import os
import time
from dataclasses import replace
from itertools import cycle, islice
from pathlib import Path
from typing import Any

import numpy as np
import psutil

from depth_ped_detector.io.images import stamp_ns
from depth_ped_detector.io.messages import Messages
from depth_ped_detector.io.sources import open_frames
from depth_ped_detector.ros.types import make_message
from depth_ped_detector.settings import Settings
from tests.harness import Harness

from .node import cpu_seconds

BAD_EVERY = 100
FAULTS: list[dict[str, Any]] = [{"encoding": "yuv422"}, {"step": 3}, {"height": 4000}, {"width": 0}]


def soak(bag: Path, minutes: float = 10, rate: float = 30) -> None:
    """Feeds the node from a bag for minutes, with malformed messages and restarts of the publisher."""
    messages = Messages(make_message)
    with open_frames(bag, Settings()) as source:
        frames = list(islice(source, 100))
    # Forwards and then backwards, so that people never jump.
    scene = cycle([messages.camera_messages(frame) for frame in frames + frames[::-1]])
    total, sent, latencies, memory = round(minutes * 60 * rate), dict[int, float](), [], []

    launched = time.perf_counter()
    with Harness(domain=1 + os.getpid() % 100) as node:
        node.listen("obstacles", "/diagnostics")
        player = node.connect(frames[0].intensity is not None)
        node.step(player, replace(frames[0], stamp_ns=1), "obstacles")
        print(f"first result: {time.perf_counter() - launched:.2f} s after the start")
        process = psutil.Process(node.process.pid)

        def on_result(message: Any) -> None:
            if stamp_ns(message) in sent:
                latencies.append(time.perf_counter() - sent.pop(stamp_ns(message)))

        node.listeners["obstacles"].callback = on_result
        node.pause(0.5)
        due, cpu = time.perf_counter(), cpu_seconds(node.process)
        for index, camera in enumerate(islice(scene, total)):
            if index in (total // 3, 2 * total // 3):
                player.close()
                node.pause(1)
                player, due = node.connect(frames[0].intensity is not None), time.perf_counter()
            stamp = 10**9 + round(index / rate * 1e9)
            for message in camera.values():
                message.header = messages.header(stamp, frames[0].frame_id)
            sent[stamp] = time.perf_counter()
            player.send(camera)
            if index % BAD_EVERY == 0:  # halfway to the next good frame
                node.pause(0.5 / rate)
                bad = messages.image(replace(frames[0], stamp_ns=stamp + 1), frames[0].depth)
                for name, value in FAULTS[index // BAD_EVERY % len(FAULTS)].items():
                    setattr(bad, name, value)
                player.send({"depth/image": bad})
                memory.append(process.memory_info().rss / 1e6)
            due += 1 / rate
            node.pause(max(due - time.perf_counter(), 1e-4))
        node.pause(1)
        cpu = cpu_seconds(node.process) - cpu
        figures = {pair.key: pair.value for pair in node.heard["/diagnostics"][-1].status[0].values}
        print(f"good frames: {total} sent, {len(latencies)} answered, {figures['dropped_frames']} counted as dropped")
        print(f"malformed: {len(memory)} sent, {figures['bad_frames']} counted")
        print(
            "latency: median {:.1f} ms, 99th percentile {:.1f} ms, worst {:.1f} ms".format(
                *np.percentile(latencies, [50, 99, 100]) * 1000
            )
        )
        print(f"node CPU: {1000 * cpu / len(latencies):.1f} ms for each answered frame")
        print(f"memory: {memory[len(memory) // 10]:.0f} MB after a tenth, {memory[-1]:.0f} MB at the end")
        print(f"exit status after Ctrl-C: {node.interrupt()}")
