"""Sheets of the frames in which people were found."""

import tempfile
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import cv2
import numpy as np

from depth_ped_detector.io.drawing import WHITE, draw_box
from depth_ped_detector.pictures import write_image

from ..shot import Shot
from .formats import preview_views

BOX_COLOUR = (255, 0, 255)  # in no depth image, and rare in a room
_COLUMNS, _ROWS = 2, 6
_CAPTION_PX = 22


@dataclass(frozen=True, eq=False)
class Sighting:
    shot: Shot
    boxes: np.ndarray
    scores: np.ndarray


def write_sheets(sightings: Iterable[Sighting]) -> list[Path]:
    """Into a new temporary folder, where they replace nothing and are in no later run's way."""
    tiles = map(_tile, sightings)
    sheets: list[Path] = []
    while page := list(islice(tiles, _COLUMNS * _ROWS)):
        folder = sheets[0].parent if sheets else Path(tempfile.mkdtemp(prefix="psgan-people-"))
        sheets.append(folder / f"{len(sheets) + 1:03}.jpg")
        write_image(sheets[-1], _grid(page))
    return sheets


def _tile(sighting: Sighting) -> np.ndarray:
    views, zoom = preview_views(sighting.shot)
    for view in views:
        for box, score in zip(sighting.boxes, sighting.scores, strict=True):
            draw_box(view, box * zoom, f"{score:.2f}", BOX_COLOUR)
    tile = np.pad(np.hstack(views), ((_CAPTION_PX, 0), (0, 0), (0, 0)))
    caption = "{stamp:.2f} s into {sequence}".format(**sighting.shot.record)
    cv2.putText(tile, ascii(caption)[1:-1], (4, _CAPTION_PX - 6), cv2.FONT_HERSHEY_SIMPLEX, 0.5, WHITE, 1, cv2.LINE_AA)
    return tile


def _grid(tiles: list[np.ndarray]) -> np.ndarray:
    height, width = len(tiles[0]), max(tile.shape[1] for tile in tiles)
    rows = -(-len(tiles) // _COLUMNS)
    sheet = np.zeros((rows * height, _COLUMNS * width, 3), np.uint8)
    for index, tile in enumerate(tiles):
        top, left = index // _COLUMNS * height, index % _COLUMNS * width
        sheet[top : top + height, left : left + tile.shape[1]] = tile
    return sheet
