"""Counts the instructions of `detect` and of FastestDet under valgrind, which offers both only AVX2.

Counts are not timings. `python -m benchmarks.instructions DATASET FASTESTDET` takes some minutes.
"""

import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

_FRAMES = 20
_MARK = "getppid"  # callgrind starts a new count at each call of it


def _counted(dataset: Path, fastestdet: Path) -> None:
    import cv2

    from depth_ped_detector import Detector
    from depth_ped_detector.io.datasets import DepthDataset
    from ped_training.evaluation.peers import FastestDet

    cv2.setNumThreads(1)
    whole, detector, network = DepthDataset(dataset), Detector(), FastestDet(fastestdet)
    coloured = [index for index in range(len(whole)) if whole.only(index).has_intensity()]
    chosen = [coloured[n * len(coloured) // _FRAMES] for n in range(_FRAMES)]
    inputs = [(whole.frame(index), whole.picture(index)) for index in chosen]
    detector.warm_up()
    network(inputs[0][1])
    os.getppid()
    for frame, colour in inputs:
        detector.detect(frame.depth, frame.camera, frame.intensity)
        os.getppid()
        network(colour)
        os.getppid()


def main(arguments: list[str]) -> None:
    from depth_ped_detector import Detector
    from depth_ped_detector.kernels import processor
    from depth_ped_detector.kernels.instructions import BEST

    if BEST.name != "AVX2":
        sys.exit(f"the kernels use {BEST.name}: set NUMBA_CPU_NAME=haswell and NUMBA_CPU_FEATURES=+avx2,+fma")
    Detector().warm_up()
    # Valgrind's processor has another name, for which the kernels would compile again, and very slowly.
    environment = os.environ | {"NUMBA_CPU_NAME": processor.NAME, "NUMBA_CPU_FEATURES": processor.FEATURES}
    with tempfile.TemporaryDirectory() as folder:
        valgrind = ["valgrind", "-q", "--tool=callgrind", f"--dump-before={_MARK}", f"--callgrind-out-file={folder}/n"]
        counted = [sys.executable, "-m", "benchmarks.instructions", "--counted", *arguments]
        subprocess.run([*valgrind, *counted], env=environment, check=True)
        parts = sorted(Path(folder).glob("n.*"), key=lambda file: int(file.suffix[1:]))[-2 * _FRAMES :]
        counts = [int(re.findall(r"^totals: (\d+)", part.read_text(), re.MULTILINE)[0]) for part in parts]
    ours, theirs = np.median(np.reshape(counts, (-1, 2)), axis=0) / 1e6
    print(f"Millions of instructions, at the median: detect {ours:.1f}, FastestDet {theirs:.1f}; {ours / theirs:.2f}")


if __name__ == "__main__":
    _counted(*map(Path, sys.argv[2:])) if sys.argv[1] == "--counted" else main(sys.argv[1:])
