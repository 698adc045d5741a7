"""The map: tracks from above, with x to the right and y upwards."""

import math
from collections.abc import Iterator, Sequence
from xml.etree.ElementTree import Element

import numpy as np

from .markup import clock_time, round_step, tag
from .review import Review
from .surroundings import CELL_M
from .tracks import Spot, TrackLog

_WIDTH_PX, _HEIGHT_PX, _MARGIN_M = 1000, 560, 1.0
_MOST_POINTS, _MOST_NAMED = 60_000, 60
_GOLDEN_DEGREES = 137.5  # between hues, so that neighbouring ids differ most


class Plan:
    def __init__(self, review: Review, tracks: Sequence[TrackLog]) -> None:
        self._tracks = [track for track in tracks if track.path]
        self._cameras = list(review.surroundings.camera_paths.values())
        self._filled = review.surroundings.filled_spots()
        spots = np.concatenate([*self._cameras, *(track.path for track in self._tracks)])
        self._stride = len(spots) // _MOST_POINTS + 1
        low, high = spots.min(0) - _MARGIN_M, spots.max(0) + _MARGIN_M
        self._centre = (low + high) / 2
        self._scale = float(np.min((_WIDTH_PX, _HEIGHT_PX) / (high - low)))  # pixels a metre
        self.grid_m = round_step(60 / self._scale)

    def draw(self) -> Element:
        shapes = [tag("rect", width=_WIDTH_PX, height=_HEIGHT_PX, css="lane"), *self._grid(), self._backdrop()]
        for path in self._cameras:
            x, y = self._pixels(path[:1])[0]
            shapes += [self._line(path, css="camera"), tag("rect", x=x - 5, y=y - 5, width=10, height=10)]
        shapes += map(self._track, self._tracks)
        return tag("svg", *shapes, viewBox=f"0 0 {_WIDTH_PX} {_HEIGHT_PX}", id="map", aria_label="Tracks from above")

    def _pixels(self, spots: Sequence[Spot] | np.ndarray) -> np.ndarray:
        return np.asarray((spots - self._centre) * (self._scale, -self._scale) + (_WIDTH_PX / 2, _HEIGHT_PX / 2))

    def _line(self, path: list[Spot], css: str) -> Element:
        pixels = self._pixels([*path[:: self._stride], path[-1]])
        return tag("polyline", points=" ".join(f"{x:.0f},{y:.0f}" for x, y in pixels), css=css)

    def _track(self, track: TrackLog) -> Element:
        x, y = self._pixels(track.path[:1])[0]
        title = tag("title", f"#{track.id}, from {clock_time(track.start)} to {clock_time(track.end)}")
        shapes = [title, self._line(track.path, css="way"), tag("circle", cx=x, cy=y, r=4)]
        if len(self._tracks) <= _MOST_NAMED:
            shapes.append(tag("text", f"#{track.id}", x=x + 7, y=y - 6))
        colour = f"hsl({track.id * _GOLDEN_DEGREES % 360:.0f} 70% 36%)"
        return tag("a", *shapes, href=f"#track-{track.id}", color=colour, css="track")

    def _backdrop(self) -> Element:
        side = math.ceil(max(CELL_M * self._scale, 3))
        corners = np.unique(self._pixels(self._filled) // side, axis=0) * side
        corners = corners[((corners >= 0) & (corners < (_WIDTH_PX, _HEIGHT_PX))).all(1)]
        return tag("path", d="".join(f"M{x:.0f} {y:.0f}h{side}v{side}h-{side}Z" for x, y in corners), css="missing")

    def _grid(self) -> Iterator[Element]:
        reach = np.array((_WIDTH_PX, _HEIGHT_PX)) / 2 / self._scale
        first = np.ceil((self._centre - reach) / self.grid_m) * self.grid_m
        for metres in np.arange(first[0], self._centre[0] + reach[0], self.grid_m):
            x = self._pixels([(metres, 0)])[0, 0]
            yield tag("path", d=f"M{x:.0f} 0V{_HEIGHT_PX}", css="rule")
            yield tag("text", f"{round(metres, 1) + 0:g}", x=x + 3, y=_HEIGHT_PX - 4)
        for metres in np.arange(first[1], self._centre[1] + reach[1], self.grid_m):
            y = self._pixels([(0, metres)])[0, 1]
            yield tag("path", d=f"M0 {y:.0f}H{_WIDTH_PX}", css="rule")
            yield tag("text", f"{round(metres, 1) + 0:g}", x=3, y=y - 3)
