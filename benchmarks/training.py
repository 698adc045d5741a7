"""`ped-train` on some data, and on ten times as much."""

from pathlib import Path

from .clock import run


def measure(scratch: Path, frames: int = 200) -> None:
    for count in (frames, 10 * frames):
        data, model = scratch / f"simulated {count}", scratch / "model.npz"
        commands = {
            "simulate": ("simulate", "-o", data, "--frames", count),
            "svm --epochs 2": ("svm", data, "-o", model, "--epochs", 2),
            "svm --base default --epochs 1": ("svm", data, "-o", model, "--base", "default", "--epochs", 1),
            "evaluate": ("evaluate", data, "-o", scratch / "scores"),
            "gan --samples 1600": ("gan", data, "-o", scratch / f"gan {count}", "--samples", 1600),
        }
        for name, arguments in commands.items():
            print("ped-train {}, {} frames: {:.1f} s, {:.0f} MB".format(name, count, *run("ped-train", *arguments)))
