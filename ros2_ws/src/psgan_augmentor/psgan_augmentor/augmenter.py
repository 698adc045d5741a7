"""The work on one frame. It depends on nothing but the frame and the settings, so it can run anywhere."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from depth_ped_detector import Detector

from .compositing import composite
from .finding.depth import find_in_depth
from .finding.pictures import PictureFinder
from .labelling import added_labels, after_covering
from .painting.painter import Paints
from .placing.arrange import arrange, find_site
from .placing.floor import FloorSite
from .settings import Settings
from .shot import COLOUR_NETWORK, DEPTH_DETECTOR, Label, Shot, eight_bits


@dataclass(frozen=True, eq=False)
class Augmenter:
    settings: Settings
    painter: Paints
    finder: PictureFinder | None = None  # for unlabelled shots without depth

    @cached_property
    def _detector(self) -> Detector:
        return Detector()

    def augment(self, shot: Shot) -> Shot:
        """Its `record` gets the field `nobody_added`, with the reason, where that is so."""
        rng, record = np.random.default_rng([self.settings.seed, *shot.key]), dict(shot.record)
        if (labels := shot.labels) is None:
            maker, found = self._find_people(shot)
            labels = [label | {"labelled_by": maker} for label in found]
            record |= {"fully_labelled": False, "labelled_by": maker}
        site = find_site(shot, labels, self.settings)
        placements = arrange(site, shot, labels, self.settings, rng) if site else []
        is_guessed = isinstance(site, FloorSite) and site.is_guessed
        if not placements:
            if self.settings.people:
                record["nobody_added"] = "no room" if site and not is_guessed else "no ground found"
            return replace(shot, labels=labels, record=record)
        if is_guessed:
            record["floor_guessed"] = True
        result = composite(shot, placements, self.painter, self.settings.sensor, rng)
        labels = [after_covering(label, shot, result.owner) for label in labels] + added_labels(result, placements)
        return replace(shot, picture=result.picture, depth=result.depth, labels=labels, record=record)

    def _find_people(self, shot: Shot) -> tuple[str, list[Label]]:
        """Who looked, and the labels."""
        if shot.depth is not None and shot.camera:
            return DEPTH_DETECTOR, find_in_depth(self._detector, shot.depth, shot.camera)
        assert self.finder and shot.picture is not None
        return COLOUR_NETWORK, self.finder.labels(eight_bits(shot.picture))
