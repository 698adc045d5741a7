"""Times the detector beside FastestDet and OpenCV's HOG, on one thread, and scores the first two."""

import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import cv2
import numpy as np
import typer

from depth_ped_detector import Detector
from depth_ped_detector.console import progress, run_command
from depth_ped_detector.io.datasets import DepthDataset
from ped_training.evaluation.conditions import CONDITIONS
from ped_training.evaluation.peers import FastestDet, opencv_hog
from ped_training.evaluation.scores import Outcome, average_precision, run_detector


def milliseconds(call: Callable[[], object]) -> float:
    start = time.perf_counter()
    call()
    return 1000 * (time.perf_counter() - start)


def compare(dataset: Path, fastestdet: Path, rounds: int = 5) -> None:
    """DATASET is a depth data set with colour frames; FASTESTDET is that project's FastestDet.onnx."""
    cv2.setNumThreads(1)
    whole = DepthDataset(dataset)
    sources = [source for index in range(len(whole)) if (source := whole.only(index)).has_intensity()]
    colours = [source.read_image(source.images[0]["file_name"], cv2.IMREAD_COLOR) for source in sources]
    detector, network, hog = Detector(), FastestDet(fastestdet), opencv_hog()
    detector.warm_up()

    times: dict[str, list[float]] = {}
    for source, colour in progress(zip(sources, colours, strict=True), "Timing", len(sources)):
        frame = source.frame(0)
        calls = {
            "depth + intensity": partial(detector.detect, frame.depth, frame.camera, frame.intensity),
            "depth alone": partial(detector.detect, frame.depth, frame.camera),
            "FastestDet": partial(network, colour),
        }
        # Taking turns gives each the same caches and the same moments of the machine.
        samples = np.median([[milliseconds(call) for call in calls.values()] for _ in range(rounds)], axis=0)
        slow = milliseconds(partial(hog.detectMultiScale, colour, winStride=(8, 8)))
        for name, value in zip([*calls, "OpenCV HOG"], [*samples, slow], strict=True):
            times.setdefault(name, []).append(value)
    ours = np.median(times["depth + intensity"])
    print(f"{len(sources)} frames          median ms  mean ms  worst ms  times ours")
    for name, values in times.items():
        median = np.median(values)
        print(f"{name:20}{median:9.2f}{np.mean(values):9.2f}{max(values):10.2f}{median / ours:12.1f}")

    eager_network, eager = FastestDet(fastestdet, min_score=0.02), Detector(min_score=0)
    outcomes = {name: run_detector(eager, sources, CONDITIONS[name]) for name in ("depth", "fused")}
    pairs = zip(outcomes["depth"], colours, strict=True)
    outcomes["FastestDet"] = [Outcome(ours.source, ours.labels, eager_network(colour)) for ours, colour in pairs]
    for name, run in outcomes.items():
        print(f"AP50, {name}: {average_precision(run)[0]:.3f}")


if __name__ == "__main__":
    run_command(lambda: typer.run(compare))
