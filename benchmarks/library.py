"""`Detector.detect` beside its peers, on one thread."""

from functools import partial
from pathlib import Path

import cv2
import numpy as np

from depth_ped_detector import Detector
from depth_ped_detector.io.datasets import DepthDataset
from depth_ped_detector.sensing.frame import Frame
from ped_training.evaluation.conditions import CONDITIONS
from ped_training.evaluation.peers import FastestDet, opencv_hog
from ped_training.evaluation.scores import Outcome, average_precision, run_detector

from .clock import in_turns
from .scenes import CAMERAS, SCENES, render

_ROUNDS = 5


def _race(detector: Detector, network: FastestDet, frame: Frame, colour: np.ndarray) -> list[float]:
    ours = partial(detector.detect, frame.depth, frame.camera, frame.intensity)
    return list(in_turns({"ours": ours, "theirs": partial(network, colour)}, _ROUNDS).values())


def _report(name: str, races: list[list[float]]) -> None:
    ours, theirs = np.transpose(races)
    median, least = np.median(theirs) / np.median(ours), (theirs / ours).min()
    times = f"median {np.median(ours):.2f} ms, worst {ours.max():.2f}; FastestDet {np.median(theirs):.2f}"
    print(f"detect, {name}: {times}; {median:.1f} times as fast, {least:.1f} on the worst frame")


def simulated(fastestdet: Path, frames: int = 10) -> None:
    cv2.setNumThreads(1)
    detector, network, everything = Detector(), FastestDet(fastestdet), []
    detector.warm_up()
    for scene in SCENES:
        for camera in CAMERAS:
            clip = render(scene, camera, frames)
            races = [_race(detector, network, f, cv2.cvtColor(f.intensity, cv2.COLOR_GRAY2BGR)) for f in clip]
            found = np.mean([len(detector.detect(frame.depth, frame.camera)) for frame in clip])
            _report(f"{scene}, {camera}, {found:.1f} found", races)
            everything += races
    _report("all of these", everything)


def recorded(dataset: Path, fastestdet: Path) -> None:
    """Times and scores the detector, FastestDet and OpenCV's HOG on a depth data set's colour frames."""
    cv2.setNumThreads(1)
    whole = DepthDataset(dataset)
    sources = [source for index in range(len(whole)) if (source := whole.only(index)).has_intensity()]
    colours = [source.picture(0) for source in sources]
    detector, network, hog = Detector(), FastestDet(fastestdet), opencv_hog()
    detector.warm_up()
    races = [_race(detector, network, s.frame(0), colour) for s, colour in zip(sources, colours, strict=True)]
    _report(f"{len(sources)} frames", races)
    if hog is None:
        print(f"OpenCV HOG: left out, since OpenCV {cv2.__version__} has none")
    else:
        print(in_turns({"OpenCV HOG, ms": partial(hog.detectMultiScale, colours[0], winStride=(8, 8))}, _ROUNDS))

    eager_network, eager = FastestDet(fastestdet, min_score=0.02), Detector(min_score=0)
    outcomes = {name: run_detector(eager, sources, CONDITIONS[name]) for name in ("depth", "fused")}
    pairs = zip(outcomes["depth"], colours, strict=True)
    outcomes["FastestDet"] = [Outcome(ours.source, ours.labels, eager_network(colour)) for ours, colour in pairs]
    for name, run in outcomes.items():
        print(f"AP50, {name}: {average_precision(run)[0]:.3f}")
