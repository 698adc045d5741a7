"""The shipped Nav2 example, against Nav2's documented filters. Nav2 itself is not run."""

from dataclasses import replace

import cv2
import numpy as np
import pytest
import yaml
from helpers import ROOT

from depth_ped_detector import InputError
from depth_ped_detector.io.obstacles import clearing_points, obstacle_points, stop_points
from depth_ped_detector.pipeline import Pipeline
from depth_ped_detector.ros.nav2 import merge_parameters
from depth_ped_detector.settings import Settings

EXAMPLE = yaml.safe_load((ROOT / "launch" / "nav2_people.yaml").read_text())
LAYER = EXAMPLE["local_costmap"]["local_costmap"]["ros__parameters"]["people_layer"]
MONITOR = EXAMPLE["collision_monitor"]["ros__parameters"]
SOURCE_DEFAULTS = {
    "marking": True,
    "clearing": False,
    "obstacle_max_range": 2.5,
    "raytrace_max_range": 3.0,
    "min_obstacle_height": 0,
    "max_obstacle_height": 0,
}
CELL = 0.05


def xyz(cloud):
    return np.column_stack([cloud[axis] for axis in "xyz"])


def test_a_walker_leaves_no_trail(clip):
    pipeline, costmap, ever = Pipeline(Settings()), np.zeros((600, 600), np.uint8), set()
    for frame in clip:
        report = pipeline.process(frame)
        clouds = {"obstacles": obstacle_points(report), "clearing": clearing_points(report)}
        sources = [SOURCE_DEFAULTS | LAYER[name] for name in LAYER["observation_sources"].split()]
        origin, marked = frame.pose.translation, set()
        for source in sorted(sources, key=lambda source: source["marking"]):  # Nav2 clears, then marks
            points = frame.pose.apply(xyz(clouds[source["topic"].rpartition("/")[2]]))
            points = points[
                (points[:, 2] >= source["min_obstacle_height"]) & (points[:, 2] <= source["max_obstacle_height"])
            ]
            ranges = np.linalg.norm(points - origin, axis=1)
            if source["clearing"]:
                ends = origin + (points - origin) * np.minimum(source["raytrace_max_range"] / ranges, 1)[:, None]
                for end in ends:
                    cv2.line(costmap, *(tuple((p[:2] // CELL + 300).astype(int).tolist()) for p in (origin, end)), 0)
            if source["marking"]:
                cells = (points[ranges <= source["obstacle_max_range"], :2] // CELL + 300).astype(int)
                costmap[cells[:, 1], cells[:, 0]] = 1
                marked = set(map(tuple, cells.tolist()))
        assert costmap.sum() == len(marked)
        assert len(marked) >= 8 * min(len(report.people), 1)
        ever |= marked
    assert len(ever) > 500


def fires(points, source, centre):
    zone = MONITOR["people_stop"]
    counted = points[(points[:, 2] >= MONITOR[source]["min_height"]) & (points[:, 2] <= MONITOR[source]["max_height"])]
    inside = (np.linalg.norm(counted[:, :2] - centre, axis=1) < zone["radius"]).sum()
    return inside >= zone["min_points"] and inside > zone["max_points"]


@pytest.mark.parametrize("floor", ["tf", "parameters", "unknown"])
def test_the_collision_monitor_sees_people_whose_legs_are_out_of_view(clip, floor):
    frame, pose = clip[10], clip[10].pose
    waist = int(frame.camera.project(pose.inverse().apply(np.array([5, 0, 0.7])))[1])
    cropped = replace(frame, depth=frame.depth[:waist], intensity=None, pose=pose if floor == "tf" else None)
    mount = {
        "camera_height": float(pose.translation[2]),
        "camera_pitch": float(np.degrees(np.arcsin(-pose.rotation[2, 2]))),
    }
    report = Pipeline(Settings(**mount if floor == "parameters" else {})).process(cropped)
    assert report.floor_source == floor
    assert len(report.people) >= 2
    for person in pose.apply(report.people.positions):
        assert fires(pose.apply(xyz(obstacle_points(report))), "people", person[:2])


def test_a_blind_robot_stops_without_relying_on_a_timeout():
    assert MONITOR["blind"]["topic"].endswith("/stop")
    assert "blind" in MONITOR["observation_sources"]
    assert fires(xyz(stop_points()), "blind", np.zeros(2))


def test_merging_keeps_the_robots_own_layers_and_inflates_people():
    costmap = {"plugins": ["voxel_layer", "spread"], "spread": {"plugin": "nav2_costmap_2d::InflationLayer"}}
    own = {
        "local_costmap": {"local_costmap": {"ros__parameters": costmap}},
        "collision_monitor": {"ros__parameters": {"observation_sources": ["scan"]}},
    }
    merged = merge_parameters(own, EXAMPLE)
    assert merged["local_costmap"]["local_costmap"]["ros__parameters"]["plugins"] == [
        "voxel_layer",
        "people_layer",
        "spread",
    ]
    assert merged["collision_monitor"]["ros__parameters"]["observation_sources"] == ["scan", "people", "blind"]
    with pytest.raises(InputError, match="local_costmap"):
        merge_parameters({}, EXAMPLE)


def test_only_people_and_blindness_fire_the_stop_zone():
    own = {
        "local_costmap": {"local_costmap": {"ros__parameters": {"plugins": []}}},
        "collision_monitor": {"ros__parameters": {"observation_sources": ["scan"]}},
    }
    monitor = merge_parameters(own, EXAMPLE)["collision_monitor"]["ros__parameters"]
    assert monitor["people_stop"]["sources_names"] == ["people", "blind"]
