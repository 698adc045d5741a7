"""`--help`, and `depth-ped detect` beside reading and detecting alone. Times include each process's start."""

from pathlib import Path
from statistics import median

from tests.forms import DEPTH_FORMS

from . import floors
from .clock import run
from .scenes import CAMERAS, render, to_and_fro, write_bag

_FORMS = [name for name in DEPTH_FORMS if name.endswith(("infinities", "PNG", "RVL", "TIFF"))]


def _compare(name: str, bag: Path, frames: int) -> None:
    seconds, memory = run("depth-ped", "detect", bag, "-o", bag.with_suffix(".jsonl"))
    ratio = seconds / run("python", floors.__file__, bag)[0]
    cost = f"{seconds:.1f} s, {frames / seconds:.0f} frames a second, {memory:.0f} MB"
    print(f"depth-ped detect, {frames} frames, {name}: {cost}; {ratio:.2f} times reading and detecting")


def measure(scratch: Path, frames: int = 300) -> None:
    for program in ("depth-ped", "psgan", "ped-train"):
        print(f"{program} --help: {median(run(program, '--help')[0] for _ in range(5)):.2f} s")
    for camera in CAMERAS:
        for scene in ("empty", "crowd of 20"):
            bag = write_bag(scratch / f"{scene} {camera}", to_and_fro(render(scene, camera, 10), frames))
            _compare(f"{scene}, {camera}", bag, frames)
    clip = render("cluttered", "640x480", 10)
    for count in (frames, 10 * frames):
        _compare("cluttered, 640x480", write_bag(scratch / f"plain {count}", to_and_fro(clip, count)), count)
    for form in _FORMS:
        _compare(form, write_bag(scratch / form, to_and_fro(clip, frames), DEPTH_FORMS[form]), frames)
