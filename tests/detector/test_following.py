"""The target stays one person."""

from dataclasses import replace

import numpy as np
import pytest

from depth_ped_detector import InputError, Pose
from depth_ped_detector.pipeline import Pipeline
from depth_ped_detector.settings import Settings
from depth_ped_detector.world.following import FOLLOWING, HIDDEN, LOST, SEARCHING, Follower
from depth_ped_detector.world.tracked import Tracked

RATE = 10


def walker(number, height, start, velocity, during):
    """In view from and until these seconds. `start` is where they are at the first."""

    def at(time):
        if during[0] <= time < during[1]:
            pace = np.array([*velocity, 0.0])
            position, speed = np.array([*start, 1.0]) + pace * (time - during[0]), np.linalg.norm(pace)
            heading, size, sure = pace / speed if speed else np.eye(3)[0], np.array([0.5, height]), np.eye(3) / 100
            motion = (position, pace, sure, sure, speed > 0, heading, 0.1)
            return Tracked(number, *motion, 0.0, size, 0.99, position[None], np.zeros(1), is_detected=True)

    return at


def follow(choice, people, seconds):
    """Each change of the state or of the target's id."""
    follower, changes = Follower(choice), [None]
    for time in np.arange(seconds * RATE) / RATE:
        tracks = list(filter(None, (person(time) for person in people)))
        target = follower.update(tracks, time, Pose.identity(), lambda track: track.size[1])
        if (now := (target.state, target.track and target.track.id)) != changes[-1]:
            changes.append(now)
    return changes[1:]


GOES_BEHIND = walker(1, 1.75, (4, 2), (0, -1), (0, 1.5))
CASES = {
    "comes out under a new id": ([walker(2, 1.76, (4, -0.8), (0, -1), (6.5, 9))], (FOLLOWING, 2)),
    "turns back": ([walker(1, 1.74, (4, 0.6), (0, 1), (6.5, 9))], (FOLLOWING, 1)),
    "somebody shorter is given their id": ([walker(1, 1.6, (4, -0.8), (0, -1), (6.5, 9))], None),
    "their like walks in from elsewhere": ([walker(2, 1.75, (3, -2.5), (0, 1), (3, 9))], None),
    "their like stood there all along": ([walker(2, 1.75, (4.5, 0), (0, 0), (0, 9))], None),
    "their like went behind too": (
        [walker(2, 1.75, (4, -2), (0, 1), (0, 1.5)), walker(3, 1.75, (4, -0.8), (0, -1), (6.5, 9))],
        None,
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_after_five_seconds_out_of_sight(case):
    others, last = CASES[case]
    assert follow("1", [GOES_BEHIND, *others], 9) == [(FOLLOWING, 1), (HIDDEN, 1), *filter(None, [last])]


def test_it_says_when_it_has_lost_them_and_takes_nobody_after():
    later = walker(1, 1.75, (4, 0.5), (0, 0), (11, 14))
    assert follow("nearest", [GOES_BEHIND, later], 14) == [(FOLLOWING, 1), (HIDDEN, 1), (LOST, None)]


def test_a_track_that_leaps_to_a_neighbour_doesnt_take_the_target_along():
    people = [walker(1, 1.75, (3, 0), (0, 0), (0, 2)), walker(1, 1.62, (3.7, 0), (0, 0), (2, 5))]
    assert follow("1", people, 5) == [(FOLLOWING, 1), (HIDDEN, 1)]


def test_the_nearest_is_the_nearest_ahead():
    spots = {1: (4, 0), 2: (2.5, 0.5), 3: (0.3, 1), 4: (-1, 0)}
    people = [walker(number, 1.7, spot, (0, 0), (0.5, 2)) for number, spot in spots.items()]
    assert follow("nearest", people, 2) == [(SEARCHING, None), (FOLLOWING, 2)]


def test_the_pipeline_keeps_a_target_through_the_demos_crossing(clip):
    pipeline = Pipeline(Settings(follow="nearest"))
    targets = [pipeline.process(frame).target for frame in clip]
    followed = [target.track for target in targets if target.state == FOLLOWING]
    assert len(followed) > 0.7 * len(clip)
    assert np.ptp([track.position[0] for track in followed]) < 0.5  # the walkers' lines are 0.85 m apart
    assert Pipeline(Settings()).process(clip[0]).target is None


def test_a_target_is_named_as_users_type_it():
    assert replace(Settings(), follow=4).follow == "4"
    with pytest.raises(InputError, match="follow must be nearest"):
        Settings(follow="closest")
