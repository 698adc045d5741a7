"""Finds a bag's transforms."""

from itertools import islice

from ..errors import InputError
from .bag import Bag
from .storage import TF_TYPE
from .transforms import TransformTree

_FIRST_MESSAGES = 500


def moving_topics(bag: Bag) -> list[str]:
    return [name for name, kind in bag.types.items() if kind == TF_TYPE and name.rpartition("/")[2] == "tf"]


def static_transforms(bag: Bag) -> TransformTree:
    return _as_static(bag, TransformTree(), _static_topics(bag))


def rigid_transforms(bag: Bag) -> TransformTree:
    """For frames within one camera, which older drivers repeat on /tf."""
    tree = _as_static(bag, TransformTree(), moving_topics(bag), _FIRST_MESSAGES)
    return _as_static(bag, tree, _static_topics(bag))


def _static_topics(bag: Bag) -> list[str]:
    return [name for name, kind in bag.types.items() if kind == TF_TYPE and name.endswith("tf_static")]


def _as_static(bag: Bag, tree: TransformTree, topics: list[str], most: int | None = None) -> TransformTree:
    for _, message in islice(bag.messages(topics), most):
        if not isinstance(message, InputError):
            tree.add(message, static=True)
    return tree
