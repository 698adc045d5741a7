"""Works out which of a bag's topics are one camera's depth, calibration and intensity."""

import re
from contextlib import suppress
from dataclasses import dataclass

from ..cameras import base_topic, looks_like_depth, looks_like_intensity
from ..errors import InputError
from .bag import Bag
from .clouds import CLOUD_TYPE, is_lidar
from .images import DEPTH_ENCODINGS, depth_pixels, encoding_of
from .refusals import what_it_holds
from .storage import IMAGE_TYPES, INFO_TYPE

# The parts of a name that say what a stream is, and not which camera it is from.
_STREAM_WORDS = re.compile(
    r"(aligned_)?depth(_(to_.*|registered|image|raw))?|image.*|compressed(Depth)?|zstd|stereo|distance"
    r"|(left_)?ir|infra1?|infrared|amplitude|intensity"
)


@dataclass(frozen=True)
class Topics:
    """Empty where there is none, or, in a request, where it should be found."""

    depth: str = ""
    info: str = ""
    intensity: str = ""


class NoDepthError(InputError):
    pass


def image_topics(bag: Bag) -> list[str]:
    """Raw before compressed."""
    return sorted((name for name, kind in bag.types.items() if kind in IMAGE_TYPES), key=_preference)


def cloud_topics(bag: Bag) -> list[str]:
    return sorted(name for name, kind in bag.types.items() if kind == CLOUD_TYPE)


def find_topics(bag: Bag, wanted: Topics, with_clouds: bool = False) -> Topics:
    images, clouds = image_topics(bag), cloud_topics(bag) if with_clouds else []
    depth = named(bag, wanted.depth, images + clouds) or _find_depth(bag, images, clouds)
    if depth in clouds:
        return Topics(depth, "", named(bag, wanted.intensity, images))
    info = find_info(bag, depth, wanted.info)
    # Depth that was moved to a colour camera's pixels no longer fits the infrared.
    fitting = [] if is_realigned(depth) else [name for name in images if camera_of(name) == camera_of(depth)]
    intensity = named(bag, wanted.intensity, images) or next(filter(looks_like_intensity, fitting), "")
    return Topics(depth, info, intensity)


def is_realigned(topic: str) -> bool:
    return re.search("aligned|depth_to_", topic) is not None


def _preference(topic: str) -> tuple[bool, bool, bool, str]:
    return is_realigned(topic), topic.endswith("compressed"), base_topic(topic) != topic, topic


def camera_of(topic: str) -> tuple[str, ...]:
    return tuple(word for word in topic.strip("/").split("/") if not _STREAM_WORDS.fullmatch(word))


def named(bag: Bag, name: str, choices: list[str]) -> str:
    if not name:
        return ""
    name = bag.layout.renamed.get("/" + name.lstrip("/"), name)
    for choice in choices:
        if choice.lstrip("/") == name.lstrip("/"):
            return choice
    raise InputError(f"the bag has no such messages on {name}: choose from {', '.join(choices) or 'none'}")


def holds_depth(bag: Bag, topic: str) -> bool:
    message = bag.first(topic)
    if message is None:
        return False
    # Tools other than image_transport name only the codec.
    with suppress(InputError):
        return encoding_of(message) in DEPTH_ENCODINGS or depth_pixels(message).size > 0
    return False


def _find_depth(bag: Bag, images: list[str], clouds: list[str]) -> str:
    likely = [name for name in images if looks_like_depth(name)]
    # A colour stream of a camera that is called "depth_camera" isn't depth.
    candidates = [name for name in likely if holds_depth(bag, name)] or likely
    candidates = candidates or [name for name in images if not looks_like_intensity(name) and holds_depth(bag, name)]
    # A lidar's cloud is chosen last, and then refused by name.
    candidates = candidates or [name for name in clouds if (first := bag.first(name)) and not is_lidar(first)] or clouds
    if not candidates:
        raise NoDepthError(f"no depth topic in {bag.path}: {what_it_holds(bag.types)}")
    if len({camera_of(name) for name in candidates}) > 1:
        choices = " or ".join(f"--depth-topic {name}" for name in candidates)
        raise InputError(f"{bag.path} holds several depth cameras: add {choices}, or several of them")
    return candidates[0]


def find_info(bag: Bag, image: str, wanted: str) -> str:
    infos = [name for name, kind in bag.types.items() if kind == INFO_TYPE]
    if wanted:
        return named(bag, wanted, infos)
    folder = base_topic(image).rpartition("/")[0]
    if beside := [name for name in infos if name.rpartition("/")[0] == folder]:
        own_name = image.removeprefix(folder)
        wants_depth = looks_like_depth(own_name) or not re.search("rgb|colou?r", own_name)
        return min(beside, key=lambda name: (("depth" in name) != wants_depth, len(name)))
    messages = {name: bag.first(name) for name in [image, *infos]}
    frames = {name: message.header.frame_id for name, message in messages.items() if message is not None}
    return next((name for name in infos if name in frames and frames[name] == frames.get(image)), "")
