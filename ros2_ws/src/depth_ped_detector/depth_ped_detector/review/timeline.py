"""The timeline. Each of its columns shows the most, or the worst, of its stretch of time."""

import math
from collections.abc import Iterator, Sequence
from itertools import groupby
from xml.etree.ElementTree import Element

import numpy as np

from .markup import clock_time, round_step, tag
from .review import Review
from .sight import OK, STATES, Span

_COLUMNS, _COLUMN_PX, _MARGIN_PX = 500, 2, 24
_WIDTH_PX = _COLUMNS * _COLUMN_PX
_TITLE_PX, _PEOPLE_PX, _SIGHT_PX, _MISSING_PX, _MARKS_PX = 22, 64, 16, 28, 14
_TICKS_S = (1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600)


def draw_timeline(review: Review) -> Element:
    seconds = review.figures["seconds"]
    present, detected = (_maxima(review.times, each, seconds) for each in (review.track_counts, review.detected_counts))
    most = max(present.max(), 1)
    people = [_area(present / most, _PEOPLE_PX, "hidden"), _area(detected / most, _PEOPLE_PX, "detected")]
    lanes = [(f"People, up to {present.max():.0f}", _PEOPLE_PX, people)]
    for camera in review.cameras:
        missing = _maxima(camera.times, camera.missing_shares, seconds)
        lanes.append((f"Sight of {camera.name}", _SIGHT_PX, list(_sight(camera.sight.spans, seconds))))
        lanes.append(("Its missing readings, 0 to 100 %", _MISSING_PX, [_area(missing, _MISSING_PX, "missing")]))
    lanes.append(("Doubtful moments", _MARKS_PX, list(_marks(review, seconds))))

    groups, top = [], 0
    for title, height, shapes in lanes:
        top += _TITLE_PX
        ground = tag("rect", width=_WIDTH_PX, height=height, css="lane")
        groups.append(tag("g", tag("text", title, y=-5), ground, *shapes, transform=f"translate(0 {top})"))
        top += height
    view_box = f"{-_MARGIN_PX} 0 {_WIDTH_PX + 2 * _MARGIN_PX} {top + _MARGIN_PX}"
    return tag("svg", *groups, *_ticks(seconds, top), viewBox=view_box, id="timeline", aria_label="Timeline")


def _maxima(times: Sequence[float], values: Sequence[float], seconds: float) -> np.ndarray:
    """A column without a frame repeats the frame before it."""
    if not len(times):
        return np.zeros(_COLUMNS)
    before = np.searchsorted(times, np.arange(_COLUMNS) * seconds / _COLUMNS, side="right") - 1
    maxima = np.where(before >= 0, np.asarray(values, float)[before], 0)
    np.maximum.at(maxima, np.minimum(np.asarray(times) / seconds * _COLUMNS, _COLUMNS - 1).astype(int), values)
    return maxima


def _area(shares: np.ndarray, height: int, css: str) -> Element:
    steps = "".join(f"V{height * (1 - share):.1f}h{_COLUMN_PX}" for share in shares)
    return tag("path", d=f"M0 {height}{steps}V{height}Z", css=css)


def _sight(spans: Sequence[Span], seconds: float) -> Iterator[Element]:
    worst = [(OK, "")] * _COLUMNS
    for span in spans:
        first, end = int(span.start / seconds * _COLUMNS), math.ceil(span.end / seconds * _COLUMNS)
        for column in range(first, min(end, _COLUMNS)):
            if STATES.index(span.state) > STATES.index(worst[column][0]):
                worst[column] = (span.state, span.reason)
    column = 0
    for (state, reason), run in groupby(worst):
        length = len(list(run))
        title = tag("title", f"{clock_time(column / _COLUMNS * seconds)}: {reason or state}")
        yield tag("rect", title, x=column * _COLUMN_PX, width=length * _COLUMN_PX, height=_SIGHT_PX, css=state)
        column += length


def _marks(review: Review, seconds: float) -> Iterator[Element]:
    for number, (_, moment, verdict) in enumerate(review.moments):
        title = tag("title", f"{clock_time(moment.time)}: {verdict.why}")
        mark = tag("circle", title, cx=moment.time / seconds * _WIDTH_PX, cy=_MARKS_PX // 2, r=5, css="mark")
        yield tag("a", mark, href=f"#moment-{number}")


def _ticks(seconds: float, top: int) -> Iterator[Element]:
    step = next((step for step in _TICKS_S if step >= seconds / 10), round_step(seconds / 10))
    for time in np.arange(0, seconds, step):
        x = time / seconds * _WIDTH_PX
        yield tag("path", d=f"M{x:.1f} {top}v5", css="rule")
        yield tag("text", clock_time(time).removesuffix(".0"), x=x, y=top + 18, text_anchor="middle")
