"""`depth-ped compile`."""

from ..console import say
from ..errors import InputError


def compile_now() -> None:
    """Compile the kernels for this processor now, so that the first start needn't."""
    from ..detect.detector import Detector
    from ..kernels.compiler import UNCACHED
    from ..kernels.instructions import BEST
    from ..ros.kernels import NO_CACHE, compile_kernels, load_if_cached

    if UNCACHED:
        raise InputError(NO_CACHE)
    detector = Detector()
    if not load_if_cached(detector):
        say("Compiling the kernels, which takes up to a few minutes on a small board")
        compile_kernels(detector)
    say(f"The kernels are ready. They use {BEST.name}")
