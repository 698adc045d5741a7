"""Errors that say what a file or a folder does hold, where nothing in it fits."""

from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path

from ..errors import InputError

_MOST_LISTED = 12
_THROUGH_ROS = "play it with the camera's ROS driver, and record a bag"
_ADVICE = {
    **dict.fromkeys((".bag", ".mcap", ".db3"), "name one recording"),
    **dict.fromkeys((".zip", ".tar", ".tgz", ".gz", ".7z", ".rar"), "unpack the archive first"),
    **dict.fromkeys((".svo", ".svo2", ".mkv", ".oni", ".xef", ".rrf"), _THROUGH_ROS),
    **dict.fromkeys((".xml", ".txt", ".json"), "labels must be exported as COCO JSON"),
    **dict.fromkeys((".png", ".jpg", ".jpeg"), "depth must be one-channel 16-bit PNG, and pictures need COCO labels"),
    **dict.fromkeys((".npy", ".tif", ".tiff", ".exr", ".pgm", ".raw"), "save the depth as 16-bit PNG"),
}


def not_an_input(path: Path, wanted: str = "a bag, a folder of depth PNGs or a COCO data set") -> InputError:
    entries = sorted(path.iterdir()) if path.is_dir() else [path]
    suffixes = Counter(entry.suffix.lower() for entry in entries if not entry.is_dir())
    text = f"{path} is not {wanted}"
    if path.is_dir():
        names = [entry.name + ("/" if entry.is_dir() else "") for entry in entries]
        text += f": it holds {_some(names)}"
    advice = [_ADVICE[suffix] for suffix in _ADVICE if suffix in suffixes]
    if len(entries) > suffixes.total():
        advice.append("name one of its folders")
    return InputError(f"{text}. Try this: {advice[0]}" if advice else text)


def what_it_holds(types: Mapping[str, str]) -> str:
    """For a bag that lacks the images that were looked for. `types` has each topic's."""
    by_promise = sorted(types, key=lambda topic: ("image" not in types[topic].lower(), topic))
    text = f"it holds {_some([f'{topic} ({types[topic]})' for topic in by_promise])}"
    if any(kind.startswith("foxglove") for kind in types.values()):
        text += ". Foxglove's own types are not read: record the images as sensor_msgs/Image, with a CameraInfo"
    return text


def _some(names: Sequence[str]) -> str:
    listed = ", ".join(names[:_MOST_LISTED]) or "nothing"
    return f"{listed} and {len(names) - _MOST_LISTED} more" if len(names) > _MOST_LISTED else listed
