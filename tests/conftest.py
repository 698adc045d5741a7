from dataclasses import replace

import pytest
from helpers import DEMO_BAG
from hypothesis import settings

from depth_ped_detector import Detector
from depth_ped_detector.io.sources import open_frames
from depth_ped_detector.settings import Settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def detector():
    detector = Detector()
    detector.warm_up()
    return detector


@pytest.fixture(scope="session")
def clip():
    """The demo bag: three people cross in front of a moving camera."""
    with open_frames(DEMO_BAG, Settings()) as frames:
        return [replace(frame, recorded=None) for frame in frames]


@pytest.fixture(scope="session")
def frames(clip):
    """A few of its frames in which all three stand clear of each other, without poses."""
    return [replace(frame, pose=None) for frame in clip[CLEAR]]


@pytest.fixture(scope="session")
def frame(frames):
    return frames[0]


CLEAR = slice(10, 14)
