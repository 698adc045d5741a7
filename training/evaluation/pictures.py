"""Plots, and a sheet of the worst errors."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import cv2
import numpy as np
from matplotlib.figure import Figure

from depth_ped_detector.detect.people import People
from depth_ped_detector.io.drawing import RED, WHITE, draw_box, draw_people

from .matching import FALSE_ALARM
from .scores import Outcome

_TILE, _COLUMNS, _ERRORS_OF_A_KIND = (320, 240), 5, 15
_PLOT_INCHES, _PLOT_DPI = (6, 4.2), 100
PLOT_WIDTH, ERROR_SHEET_WIDTH = _PLOT_INCHES[0] * _PLOT_DPI, _COLUMNS * _TILE[0]
_MAGENTA, _GREY = (255, 0, 255), (140, 140, 140)


def plot_misses(
    curves: Mapping[str, tuple[np.ndarray, np.ndarray]], x_label: str, x_limits: tuple[float, float], path: Path
) -> None:
    """Miss rate against false positives, on log axes."""
    figure = Figure(figsize=_PLOT_INCHES, layout="constrained")
    axes = figure.subplots()
    for name, (rates, misses) in curves.items():
        axes.step(rates.clip(x_limits[0] / 2), misses.clip(5e-4), where="post", label=name)
    axes.set(xscale="log", yscale="log", xlim=x_limits, ylim=(1e-3, 1), xlabel=x_label, ylabel="miss rate")
    axes.grid(which="both", alpha=0.25)
    axes.legend()
    figure.savefig(path, dpi=_PLOT_DPI)


def error_sheet(outcomes: Sequence[Outcome], threshold: float, path: Path) -> None:
    """The lowest-scored people (magenta), then the highest-scored false alarms (red)."""
    misses, alarms = [], []
    for outcome in outcomes:
        for label, score in zip(outcome.counted, outcome.label_scores(), strict=True):
            misses += [(score, outcome, np.array(label["bbox"]), "miss", _MAGENTA)] * bool(score < threshold)
        false = outcome.people[(outcome.matches == FALSE_ALARM) & (outcome.people.scores >= threshold)]
        alarms += [(score, outcome, box, "false", RED) for score, box in zip(false.scores, false.boxes, strict=True)]
    worst = sorted(misses, key=lambda error: error[0])[:_ERRORS_OF_A_KIND]
    worst += sorted(alarms, key=lambda error: -error[0])[:_ERRORS_OF_A_KIND]
    sheet = np.zeros((max(-(-len(worst) // _COLUMNS), 1) * _TILE[1], ERROR_SHEET_WIDTH, 3), np.uint8)
    for index, (score, outcome, box, kind, colour) in enumerate(worst):
        picture = draw_people(outcome.source.frame(0), People.nobody())
        scale = np.tile(np.divide(_TILE, picture.shape[1::-1]), 2)
        tile = cv2.resize(picture, _TILE, interpolation=cv2.INTER_AREA)
        for label in outcome.labels:
            draw_box(tile, label["bbox"] * scale, "", _GREY if label.get("iscrowd") else WHITE)
        for found in outcome.people.boxes[outcome.people.scores >= threshold]:
            draw_box(tile, found * scale, "", (0, 0, 0))
        draw_box(tile, box * scale, f"{kind} {score:.2f}, image {outcome.source.images[0]['id']}", colour)
        top, left = index // _COLUMNS * _TILE[1], index % _COLUMNS * _TILE[0]
        sheet[top : top + _TILE[1], left : left + _TILE[0]] = tile
    path.write_bytes(cv2.imencode(".png", sheet)[1].tobytes())
