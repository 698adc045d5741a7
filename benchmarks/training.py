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
            "gan, compact, 1600 samples": (
                "gan",
                data / "as real.json",
                "-o",
                scratch / f"gan {count}",
                "--samples",
                1600,
                "--preset",
                "compact",
            ),
        }
        for name, arguments in commands.items():
            if name.startswith("gan"):  # which leaves generated people out
                labels = (data / "annotations.json").read_text()
                (data / "as real.json").write_text(labels.replace('"synthetic": true', '"synthetic": false'))
            print("ped-train {}, {} frames: {:.1f} s, {:.0f} MB".format(name, count, *run("ped-train", *arguments)))
