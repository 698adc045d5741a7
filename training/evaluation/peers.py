"""The detectors that a user would pick instead, each on one thread."""

import os
from pathlib import Path

import cv2
import numpy as np

from depth_ped_detector import InputError, People
from depth_ped_detector.files import regular_file


class FastestDet:
    SIDE = 352

    def __init__(self, model: Path, min_score: float = 0.3) -> None:
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # from its import on, it would report to its maker
        import onnxruntime

        regular_file(model)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        try:
            self._session = onnxruntime.InferenceSession(str(model), options, providers=["CPUExecutionProvider"])
        except Exception as error:  # its errors share no narrower base
            raise InputError(f"cannot load {model}: {error}") from error
        self._input, self._min_score = self._session.get_inputs()[0].name, min_score

    def __call__(self, bgr: np.ndarray) -> People:
        planes = np.stack(cv2.split(cv2.resize(bgr, (self.SIDE, self.SIDE))))[None]
        cells = self._session.run(None, {self._input: planes * np.float32(1 / 255)})[0][0]
        scores = cells[0] ** 0.6 * cells[5] ** 0.4
        rows, columns = np.nonzero(scores > self._min_score)
        found, size = cells[1:5, rows, columns].T, np.array(bgr.shape[1::-1])
        centres = (np.column_stack([columns, rows]) + np.tanh(found[:, :2])) / len(scores) * size
        sizes = size / (1 + np.exp(-found[:, 2:]))
        boxes, scores = np.hstack([centres - sizes / 2, sizes]), scores[rows, columns]
        kept = np.array(cv2.dnn.NMSBoxes(boxes.tolist(), scores.tolist(), self._min_score, 0.45), int).ravel()
        return People(boxes[kept], scores[kept], np.zeros((len(kept), 3)))


def opencv_hog() -> "cv2.HOGDescriptor | None":
    """None from OpenCV 5 on, which has dropped it."""
    if not hasattr(cv2, "HOGDescriptor"):
        return None
    hog = cv2.HOGDescriptor()
    hog.setSVMDetector(cv2.HOGDescriptor_getDefaultPeopleDetector())
    return hog
