"""Adds the people layer and stop zone to a robot's own Nav2 parameters."""

from typing import Any

from ..errors import InputError


def merge_parameters(own: Any, people: dict[str, Any]) -> dict[str, Any]:
    """Lists grow, and the robot's own values win."""
    try:
        layers = own["local_costmap"]["local_costmap"]["ros__parameters"]["plugins"]
    except (KeyError, TypeError) as error:
        raise InputError("the Nav2 parameters list no local_costmap plugins") from error
    merged = _merge(own, people)
    costmap = merged["local_costmap"]["local_costmap"]["ros__parameters"]
    # Layers apply in order, and people must be there before inflation.
    inflating = {
        name for name in layers if "Inflation" in costmap.get(name, {}).get("plugin", "") or "inflation" in name
    }
    costmap["plugins"].sort(key=inflating.__contains__)
    return dict(merged)


def _merge(own: Any, added: Any) -> Any:
    if isinstance(own, dict) and isinstance(added, dict):
        return added | own | {key: _merge(own[key], added[key]) for key in own.keys() & added.keys()}
    if isinstance(own, list) and isinstance(added, list):
        return own + [item for item in added if item not in own]
    return own
