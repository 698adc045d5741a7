"""The postures that people can be added in, and the mix of them that a user asks for."""

import math

from depth_ped_detector.errors import InputError

POSTURES = ("walking", "standing", "bending", "crouching", "sitting", "wheelchair", "lying")
USUAL_MIX = "walking=32,standing=22,bending=4,crouching=4,sitting=20,wheelchair=8,lying=10"


def posture_shares(mix: str) -> tuple[float, ...]:
    """In the order of POSTURES, from names with weights. A bare name has a weight of 1."""
    weights = dict.fromkeys(POSTURES, 0.0)
    for part in mix.split(","):
        name, has_weight, weight = (word.strip() for word in part.partition("="))
        if name not in weights:
            raise InputError(f"postures holds {name!r}: choose from {', '.join(POSTURES)}")
        try:
            weights[name] = float(weight) if has_weight else 1.0
        except ValueError as error:
            raise InputError(f"postures gives {name} the weight {weight!r}, which is no number") from error
    total = sum(weights.values())
    if not 0 < total < math.inf or min(weights.values()) < 0:
        raise InputError(f"postures needs weights of 0 or more, and one above 0, got {mix!r}")
    return tuple(weight / total for weight in weights.values())
