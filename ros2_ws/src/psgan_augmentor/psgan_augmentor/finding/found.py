"""Labels that a model made."""

import numpy as np

from ..shot import PERSON, Label


def model_label(box: np.ndarray, score: float, sure: bool) -> Label:
    """A person where the model is sure, and otherwise a region to ignore."""
    label = {"category_id": PERSON, "bbox": [round(float(value), 1) for value in box], "iscrowd": int(not sure)}
    return label | {"area": round(float(box[2] * box[3]), 1), "model_labelled": True, "score": round(float(score), 4)}
