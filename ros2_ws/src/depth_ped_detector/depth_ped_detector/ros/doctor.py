"""Checks the install and the cameras, and says how to start the node."""

from collections.abc import Iterable
from dataclasses import replace

from ..console import printable, say
from ..detect.detector import Detector
from ..settings import Settings
from .doctor_camera import Heard, Lookup, check_camera
from .doctor_findings import FAIL, OK, Finding
from .doctor_install import check_install
from .doctor_launch import Usable, changed_parameters, launch_lines, preset_for
from .types import is_installed

_ADVICE = "Is the driver running, with the same ROS_DOMAIN_ID and RMW_IMPLEMENTATION?"


def examine(settings: Settings, depth_topics: list[str], seconds: float, ros_arguments: list[str]) -> list[str]:
    """Prints what it finds, and returns the subjects that failed."""
    findings = _show("Install", check_install(Detector(settings.model)))
    if not _failures(findings):
        findings += _examine_cameras(settings, depth_topics, seconds, ros_arguments)
    return _failures(findings)


def _examine_cameras(settings: Settings, wanted: list[str], seconds: float, ros_arguments: list[str]) -> list[Finding]:
    import rclpy

    from .context import ros_context
    from .doctor_listening import Listener
    from .poses import PoseSource

    wanted = ["/" + name.lstrip("/") for name in wanted]
    with ros_context(ros_arguments):
        node = rclpy.create_node("depth_ped_doctor")
        listener, poses = Listener(node), PoseSource(node)
        say("Listening for cameras")
        cameras = listener.listen(wanted, seconds)
        findings = _show_missing(wanted, cameras, listener.image_topics)
        usable: list[Usable] = []
        for camera in cameras:
            findings += _examine_camera(camera, settings, poses.lookup, usable)
        if usable:
            print("\nStart the node with", *launch_lines(usable, is_installed("launch_ros")), sep="\n  ")
        return findings
    return [Finding(FAIL, "interrupted", "")]


def _show_missing(wanted: list[str], cameras: list[Heard], others: list[str]) -> list[Finding]:
    missing = [name for name in wanted if name not in [camera.topics.depth for camera in cameras]]
    if cameras and not missing:
        return []
    problem = f"nobody publishes images on {', '.join(missing)}" if missing else "no depth camera was heard"
    advice = f"Name one with --depth-topic: {', '.join(others)}" if others else _ADVICE
    return _show("\nCameras", [Finding(FAIL, "cameras", f"{problem}. {advice}")])


def _examine_camera(camera: Heard, settings: Settings, lookup: Lookup, usable: list[Usable]) -> list[Finding]:
    """Adds it to `usable` if nothing fails."""
    settings = replace(settings, camera=preset_for(camera.topics))
    findings = _show(f"\nCamera {printable(camera.topics.depth)}", check_camera(camera, settings, lookup))
    if not _failures(findings):
        needed = {name: value for finding in findings for name, value in finding.parameters.items()}
        has_transforms = any((finding.subject, finding.level) == ("transforms", OK) for finding in findings)
        usable.append(Usable(camera.topics, changed_parameters(settings) | needed, has_transforms))
    return findings


def _show(heading: str, findings: Iterable[Finding]) -> list[Finding]:
    print(heading, flush=True)
    shown = []
    for finding in findings:
        print(finding, flush=True)
        shown.append(finding)
    return shown


def _failures(findings: list[Finding]) -> list[str]:
    return list(dict.fromkeys(finding.subject for finding in findings if finding.level == FAIL))
