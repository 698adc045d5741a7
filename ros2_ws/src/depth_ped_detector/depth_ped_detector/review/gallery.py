"""The pictures of doubtful moments."""

import base64
from collections.abc import Iterator
from typing import Any
from xml.etree.ElementTree import Element

import cv2
import numpy as np

from ..io.drawing import WHITE, colour_depth, draw_box
from ..pictures import encode_image
from .markup import clock_time, tag
from .moments import BARELY, BLIND, KINDS, LOST, NEARLY, UNRECOGNISED, Moment
from .review import Review

_LONGER_SIDE_PX = 424
_MAGENTA = (255, 0, 255)  # in no depth image
_HEADINGS = {
    LOST: "Tracked, still in sight, and no longer detected",
    UNRECOGNISED: "Moving, and not yet recognised",
    NEARLY: "Nearly reported, where nobody was tracked",
    BARELY: "Reported, and never with a sure score",
    BLIND: "Unseen or broken: the first frame of each reason",
}


def draw_gallery(review: Review) -> Iterator[Element]:
    figures: dict[str, list[Element]] = {kind: [] for kind in KINDS}
    for number, ((kind, moment, _), facts) in enumerate(zip(review.moments, review.figures["moments"], strict=True)):
        jpeg = base64.b64encode(encode_image(".jpg", _picture(kind, moment))).decode()
        picture = tag("img", src=f"data:image/jpeg;base64,{jpeg}", alt=f"Depth at {clock_time(moment.time)}")
        caption = _caption(facts, names_camera=len(review.cameras) > 1)
        figures[kind].append(tag("figure", picture, caption, id=f"moment-{number}"))
    for kind in filter(figures.__getitem__, KINDS):
        yield tag("h3", _HEADINGS[kind])
        yield tag("div", *figures[kind], css="gallery")


def _picture(kind: str, moment: Moment) -> np.ndarray:
    depth, people = moment.report.frame.depth, moment.report.people
    zoom = _LONGER_SIDE_PX / max(depth.shape)
    size = [max(round(side * zoom), 1) for side in depth.shape[::-1]]
    picture = colour_depth(cv2.resize(depth, size, interpolation=cv2.INTER_NEAREST))
    for box in people.boxes:
        draw_box(picture, box * zoom, "", WHITE)
    for box in people.unseen if kind == BLIND else [moment.box]:
        for inset in range(3):
            draw_box(picture, box * zoom + np.array([1, 1, -2, -2]) * inset, "", _MAGENTA)
    return picture


def _caption(facts: dict[str, Any], names_camera: bool) -> Element:
    parts = [clock_time(facts["at_s"]) if facts["image_id"] is None else f"image {facts['image_id']}"]
    if names_camera:
        parts.append(facts["camera"])
    if facts["track"]:
        parts.append(f"#{facts['track']}")
    if facts["kind"] != BLIND:
        parts.append(f"{facts['distance_m']:.1f} m away")
        parts.append("no score" if facts["score"] is None else f"score {facts['score']:.2f}")
    if facts["seconds"]:
        parts.append(f"for {facts['seconds']:.1f} s")
    stage = f"Dropped by the {facts['stage']}: " if facts["stage"] else ""
    why = stage + facts["why"]
    return tag("figcaption", tag("b", ", ".join(parts)), tag("br"), f"{why[:1].upper()}{why[1:]}.")
