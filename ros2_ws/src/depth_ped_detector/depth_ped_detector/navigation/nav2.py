"""Fits the guard into a robot's own Nav2 parameters and behaviour trees."""

from copy import deepcopy
from dataclasses import dataclass
from typing import Any, cast
from xml.etree import ElementTree

from ..errors import InputError
from .settings import GUARD, UNGUARDED

LAYER = "people_layer"
_COSTMAPS = ("local_costmap", "global_costmap")
_SMOOTHER_INPUT = "cmd_vel_nav"
_LEAST_UPDATE_HZ = 4.0  # at the usual 1 Hz, the planner goes around where a walker was
_GUARD_START_MS = 60_000


@dataclass(frozen=True)
class Setup:
    """Where a parameter is missing, Nav2's default stands in."""

    parameters: dict[str, Any]  # for Nav2
    detector: dict[str, Any]
    guard: dict[str, Any]
    remappings: list[tuple[str, str]]  # for Nav2's nodes; the first that fits wins
    base_topic: str  # where the base listens
    needs_monitor: bool  # whether the robot has a collision monitor that Nav2's launch file doesn't start


def set_up(own: Any, layer: dict[str, Any], namespace: str, distro: str) -> Setup:
    """`layer` is the people layer, with its topics relative to the robot's `namespace`."""
    parameters = deepcopy(own)
    local, _ = (_add_layer(parameters, name, layer, namespace) for name in _COSTMAPS)
    navigator = section(parameters, "bt_navigator")
    navigator["wait_for_service_timeout"] = max(navigator.get("wait_for_service_timeout", 0), _GUARD_START_MS)
    smoother = parameters.get("/**", {}).get("ros__parameters", {}) | section(parameters, "velocity_smoother")
    guard = {
        "robot_radius": local.get("robot_radius", 0.1),
        "footprint": str(local.get("footprint", "")),
        "deceleration": abs(smoother.get("max_decel", [-2.5])[0]),
        "stamped": distro != "humble" and smoother.get("enable_stamped_cmd_vel", distro not in ("iron", "jazzy")),
    }
    detector = {
        "base_frame": local.get("robot_base_frame", "base_link"),
        "fixed_frame": local.get("global_frame", "map"),
    }

    monitor = section(parameters, "collision_monitor")
    needs_monitor = distro == "humble" and bool(monitor)
    base_topic, monitor["cmd_vel_out_topic"] = monitor.get("cmd_vel_out_topic", "cmd_vel"), UNGUARDED
    # The last of these catches docking, following and any server yet to come.
    smoothed = ("controller_server", "behavior_server", "velocity_smoother")
    remappings = [*((f"{node}:cmd_vel", _SMOOTHER_INPUT) for node in smoothed), ("cmd_vel", UNGUARDED)]
    if distro == "humble":  # its smoother feeds the base
        monitor["cmd_vel_in_topic"] = "cmd_vel_smoothed"
        # Even a rule from a name to itself counts: it overrides Nav2's own.
        remappings.append(("cmd_vel_smoothed", "cmd_vel_smoothed" if needs_monitor else UNGUARDED))
    return Setup(parameters, detector, guard, remappings, base_topic, needs_monitor)


def section(parameters: dict[str, Any], node: str) -> dict[str, Any]:
    """One node's parameters, to read or to add to."""
    own = parameters[node] = parameters.get(node) or {}  # a heading with nothing under it is None
    own["ros__parameters"] = own.get("ros__parameters") or {}
    return cast(dict[str, Any], own["ros__parameters"])


def _add_layer(parameters: Any, name: str, layer: dict[str, Any], namespace: str) -> dict[str, Any]:
    """Returns the costmap's parameters."""
    try:
        costmap: dict[str, Any] = parameters[name][name]["ros__parameters"]
        others = [plugin for plugin in costmap["plugins"] if plugin != LAYER]
    except (KeyError, TypeError) as error:
        raise InputError(f"the Nav2 parameters have no {name}.{name}.ros__parameters.plugins") from error
    # Layers apply in order: people come after a static layer, which overwrites, and before the last inflation.
    kinds = [f"{plugin} {costmap.get(plugin, {}).get('plugin', '')}".lower() for plugin in others]
    place = max((index for index, kind in enumerate(kinds) if "inflation" in kind), default=len(others))
    costmap["plugins"] = [*others[:place], LAYER, *others[place:]]
    costmap[LAYER] = deepcopy(layer)
    costmap["update_frequency"] = max(float(costmap.get("update_frequency", 5)), _LEAST_UPDATE_HZ)
    for source in layer["observation_sources"].split():
        costmap[LAYER][source]["topic"] = f"{namespace}/{layer[source]['topic']}"
    return costmap


def with_patience(tree: bytes) -> bytes:
    """A behaviour tree that asks the guard whether to wait, before it tries its outermost recoveries."""
    try:
        root = ElementTree.fromstring(tree)
    except ElementTree.ParseError as error:
        raise InputError(f"the behaviour tree is not XML: {error}") from error
    main = root.get("main_tree_to_execute")
    for recovery in root.findall(f"BehaviorTree[@ID='{main}']/RecoveryNode" if main else "*/RecoveryNode"):
        waiting = ElementTree.Element("RecoveryNode", name="WaitForPeople", number_of_retries="1000000")
        waiting.append(recovery[0])
        ElementTree.SubElement(waiting, "Wait", server_name=f"{GUARD}/wait", server_timeout="2000", wait_duration="1")
        recovery[0] = waiting
    return bytes(ElementTree.tostring(root))
