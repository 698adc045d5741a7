"""Checks that nobody is in bags that were declared empty: whoever is would be learned as furniture."""

import math
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial

from depth_ped_detector import Detector
from depth_ped_detector.console import progress
from depth_ped_detector.errors import InputError

from ..inputs.bags import BagInput
from ..outputs.sheets import Sighting, write_sheets
from ..settings import Settings
from ..shot import Shot, eight_bits
from ..workers import in_order
from .pictures import SURE, PictureFinder

_INTERVAL_S = 1.0


def refuse_people(bags: Sequence[BagInput], settings: Settings) -> None:
    sightings = (sighting for bag in bags for sighting in _worth_showing(_search(bag, settings)))
    if sheets := write_sheets(sightings):
        others = f" and the other sheets beside it, {len(sheets)} in all" if len(sheets) > 1 else ""
        raise InputError(
            f"people were found in a bag that was declared empty: look at {sheets[0]}{others}. "
            "If any is a person, leave out --no-people. If none is, add --false-alarms (false_alarms:=true)"
        )


def _search(bag: BagInput, settings: Settings) -> Iterator[Sighting]:
    shots = _readable(bag)
    if bag.topics.depth:
        look = partial(_look_in_depth, Detector())
    else:
        look = partial(_look_in_picture, PictureFinder(settings.finder))
        shots = _spaced(shots)  # that network takes about a second a frame
    return in_order(look, shots, settings.workers, ray_address="")


def _readable(bag: BagInput) -> Iterator[Shot]:
    with suppress(InputError):  # damage is reported where the frames that are written reach it
        for shot in progress(bag.every_frame(notify=lambda _: None), "Looking for people", len(bag)):
            if isinstance(shot, Shot):
                yield shot


def _look_in_depth(detector: Detector, shot: Shot) -> Sighting:
    assert shot.depth is not None and shot.camera
    people = detector.detect(shot.depth, shot.camera, shot.picture)
    return Sighting(shot, people.boxes, people.scores)


def _look_in_picture(finder: PictureFinder, shot: Shot) -> Sighting:
    assert shot.picture is not None
    boxes, scores = finder.find(eight_bits(shot.picture))
    return Sighting(shot, boxes[scores >= SURE], scores[scores >= SURE])


def _is_soon_after(stamp: float, earlier: float) -> bool:
    """Stamps that stand still or go back tell nothing, so no frame is passed over for them."""
    return 0 < stamp - earlier < _INTERVAL_S


def _spaced(shots: Iterable[Shot]) -> Iterator[Shot]:
    last = -math.inf
    for shot in shots:
        if not _is_soon_after(shot.record["stamp"], last):
            last = shot.record["stamp"]
            yield shot


def _worth_showing(sightings: Iterable[Sighting]) -> Iterator[Sighting]:
    """One frame a second while anybody is seen, and each frame in which there are more than in the one before."""
    shown_at, count_before = -math.inf, 0
    for sighting in sightings:
        count, stamp = len(sighting.boxes), sighting.shot.record["stamp"]
        if count > count_before or (count and not _is_soon_after(stamp, shown_at)):
            shown_at = stamp
            yield sighting
        count_before = count
