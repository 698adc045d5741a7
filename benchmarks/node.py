"""The node's CPU time for a frame, beside `detect` and a bare subscriber that hears the same messages."""

import os
import subprocess
import sys
import time

import psutil

from depth_ped_detector import Detector
from tests.harness import COLD_START_S, Harness

from . import floors
from .scenes import PERIOD_NS, render, to_and_fro

_CASES = [("cluttered", camera) for camera in ("176x144", "640x480", "1280x720")]
_CASES += [(scene, "640x480") for scene in ("empty", "crowd of 20", "noise")]


def cpu_seconds(process: "subprocess.Popen[bytes]") -> float:
    return float(sum(psutil.Process(process.pid).cpu_times()[:2]))


def measure(frames: int = 240) -> None:
    detector, domain, period = Detector(), 1 + os.getpid() % 100, PERIOD_NS / 1e9
    detector.warm_up()
    with Harness(domain) as node:
        bare = subprocess.Popen([sys.executable, floors.__file__], env=node.environment)
        node.callback(bare.kill)
        node.listen("obstacles")
        player = node.connect(with_intensity=True)
        node.wait(lambda: node.peer.count_subscribers("depth/image") == 2, COLD_START_S, "get a bare neighbour")
        for scene, camera in _CASES:
            clip, detecting = render(scene, camera, 10), 0.0
            before = [cpu_seconds(process) for process in (node.process, bare)]
            for frame in to_and_fro(clip, frames):
                due = time.monotonic() + period
                player.publish(frame)
                node.pause(period / 2)
                # At the camera's pace too: a processor that has idled is slower.
                start = time.thread_time()
                detector.detect(frame.depth, frame.camera, frame.intensity)
                detecting += time.thread_time() - start
                node.pause(due - time.monotonic())
            own, listening = (cpu_seconds(p) - start for p, start in zip((node.process, bare), before, strict=True))
            costs = "{:.1f} ms a frame; detect {:.1f}, subscriber {:.1f}".format(
                *(1000 * seconds / frames for seconds in (own, detecting, listening))
            )
            answered = len(node.heard["obstacles"])
            node.heard["obstacles"].clear()
            print(f"node, {scene}, {camera}: {costs}; {own / (detecting + listening):.2f} times; {answered} clouds")
