"""Chooses a bag's depth and the pictures that go with it."""

from depth_ped_detector.cameras import base_topic, is_by_product, looks_like_depth, looks_like_intensity
from depth_ped_detector.console import say
from depth_ped_detector.errors import InputError
from depth_ped_detector.geometry.camera import Intrinsics
from depth_ped_detector.geometry.registration import Registration
from depth_ped_detector.io.alignment import Fit, apart, fit_of
from depth_ped_detector.io.bag import Bag
from depth_ped_detector.io.images import decode_intensity
from depth_ped_detector.io.refusals import what_it_holds
from depth_ped_detector.io.topics import NoDepthError, Topics, find_info, find_topics, holds_depth, image_topics, named

from ..settings import Settings


def choose_topics(bag: Bag, settings: Settings, intrinsics: Intrinsics | None) -> Topics:
    wanted = Topics(settings.depth_topic, settings.info_topic, settings.image_topic)
    if wanted.depth != "none":
        try:
            return _with_picture(bag, wanted, find_topics(bag, wanted), intrinsics)
        except NoDepthError:
            pass
    pictures = _picture_topics(bag)
    if not (picture := named(bag, wanted.intensity, image_topics(bag))):
        if not pictures:
            raise InputError(f"no image topic in {bag.path}: {what_it_holds(bag.types)}")
        colour = [name for name in pictures if not looks_like_intensity(name)] or pictures
        if len({base_topic(name).rpartition("/")[0] for name in colour}) > 1:
            raise InputError(
                f"{bag.path} holds several cameras: add " + " or ".join(f"--image-topic {n}" for n in colour)
            )
        picture = colour[0]
    if first := bag.first(picture):
        decode_intensity(first)  # names an unknown encoding before anything is written
    return Topics("", find_info(bag, picture, wanted.info), picture)


def _picture_topics(bag: Bag) -> list[str]:
    """A colour stream of a camera that is called "depth_camera" is one too."""
    names = [name for name in image_topics(bag) if not is_by_product(name)]
    return [name for name in names if not (looks_like_depth(name) and holds_depth(bag, name))]


def _is_colour(bag: Bag, topic: str) -> bool:
    try:
        return (first := bag.first(topic)) is not None and decode_intensity(first).ndim == 3
    except InputError:
        return False


def _with_picture(bag: Bag, wanted: Topics, found: Topics, intrinsics: Intrinsics | None) -> Topics:
    """Prefers colour, and a depth that is aligned to it, where the detector would take raw depth and infrared."""
    pictures = [found.intensity] if wanted.intensity else [name for name in _picture_topics(bag) if name != found.depth]
    others = [name for name in image_topics(bag) if looks_like_depth(name) and holds_depth(bag, name)]
    depths = dict.fromkeys([found.depth, *([] if wanted.depth else others)])
    pairs = [Topics(depth, find_info(bag, depth, wanted.info), picture) for picture in pictures for depth in depths]
    fits = {pair: fit_of(bag, pair, intrinsics) for pair in pairs}

    def rank(pair: Topics) -> tuple[bool, bool, bool]:
        return not _is_colour(bag, pair.intensity), fits[pair] is not Fit.ALIGNED, looks_like_intensity(pair.intensity)

    usable = [pair for pair, fit in fits.items() if fit is Fit.ALIGNED or isinstance(fit, Registration)]
    best = min(usable, key=rank, default=None)
    # Infrared is on the depth's pixels by nature, and naming both topics says so of any picture.
    is_trusted = fits.get(found) is Fit.UNKNOWN and (bool(wanted.depth) or looks_like_intensity(found.intensity))
    if best is None and not is_trusted and wanted.intensity:
        raise InputError(f"{_why_not(found, fits[found])}: add --depth-topic none to use the pictures alone")
    chosen = best or (found if is_trusted else Topics(found.depth, found.info))
    left_out = (pair for pair in pairs if _is_colour(bag, pair.intensity) or not chosen.intensity)
    if not (chosen.intensity and _is_colour(bag, chosen.intensity)) and (pair := next(left_out, None)):
        say(
            f"{_why_not(pair, fits[pair])}: using {chosen.intensity or 'depth alone'}. --depth-topic none uses it alone"
        )
    return chosen


def _why_not(pair: Topics, fit: Fit | Registration) -> str:
    if fit is Fit.APART:
        return apart(pair)
    options = f"--depth-topic {pair.depth} --image-topic {pair.intensity}"
    return f"no calibration puts {pair.intensity} on the pixels of {pair.depth} (if it is, add {options})"
