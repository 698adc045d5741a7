"""Pictures of what the detector saw."""

import cv2
import numpy as np

from ..detect.people import People
from ..report import Report
from ..sensing.frame import Frame
from ..world.tracked import Tracked

WHITE, RED, AMBER = (255, 255, 255), (60, 60, 255), (0, 200, 255)
_FULL_SCALE_MM = 8000


def colour_depth(depth: np.ndarray) -> np.ndarray:
    """BGR: from blue (near) to red (far), and black for no reading."""
    picture = cv2.applyColorMap(cv2.convertScaleAbs(depth, alpha=255 / _FULL_SCALE_MM), cv2.COLORMAP_TURBO)
    picture[depth == 0] = 0
    return np.asarray(picture)


def draw_people(frame: Frame, people: People) -> np.ndarray:
    picture = colour_depth(frame.depth)
    for row, box in enumerate(people.boxes):
        name = "" if people.ids is None else f"#{people.ids[row]} "
        draw_box(picture, box, f"{name}{people.scores[row]:.2f} {people.positions[row, 2]:.1f}m", WHITE)
    for box, distance in zip(people.unseen, people.unseen_distances, strict=True):
        draw_box(picture, box - (0, 0, 1, 1), "BLIND" if people.is_broken else f"unseen {distance:.1f}m", RED)
    return picture


def draw_report(report: Report) -> np.ndarray:
    """With the hidden people too: a box where each would be, or their ids where that is out of view."""
    picture, elsewhere = draw_people(report.frame, report.people), []
    for track in report.hidden:
        if (box := box_of(track, report)) is None:
            elsewhere.append(f"#{track.id}")
        else:
            draw_box(picture, box, f"#{track.id} hidden", AMBER)
    if elsewhere:
        draw_box(picture, np.array([0, picture.shape[0] - 1, 0, 0]), f"out of view: {' '.join(elsewhere)}", AMBER)
    return picture


def box_of(track: Tracked, report: Report) -> np.ndarray | None:
    frame, (width, height) = report.frame, track.size / 2
    offsets = np.array([(width, 0, 0), (0, width, 0), (0, 0, height)])
    points = report.to_world.inverse().apply(track.position + np.vstack([offsets, -offsets]))
    if points[:, 2].mean() < 0.2:
        return None
    tangents = points[:, :2] / points[:, 2:].clip(0.2)
    if frame.distortion:
        tangents = frame.distortion.bend(tangents.clip(-2, 2))
    pixels = frame.camera.project(np.column_stack([tangents, np.ones(len(points))]))
    last = np.array(frame.depth.shape[::-1]) - 1
    low, high = pixels.min(0).clip(0, last), pixels.max(0).clip(0, last)
    return np.concatenate([low, high - low]) if (high > low).all() else None


def draw_box(picture: np.ndarray, box: np.ndarray, label: str, colour: tuple[int, int, int]) -> None:
    x, y, width, height = (round(value) for value in box)
    scale = max(picture.shape[1] / 1200, 0.33)
    cv2.rectangle(picture, (x, y), (x + width, y + height), colour, 1 + (scale > 0.45))
    if label:
        (text_width, text_height), _ = cv2.getTextSize(label, cv2.FONT_HERSHEY_SIMPLEX, scale, 1)
        left, bottom = max(min(x, picture.shape[1] - text_width), 0), max(y, text_height + 5)
        cv2.rectangle(picture, (left, bottom - text_height - 5), (left + text_width, bottom), colour, -1)
        cv2.putText(picture, label, (left, bottom - 3), cv2.FONT_HERSHEY_SIMPLEX, scale, (0, 0, 0), 1, cv2.LINE_AA)
