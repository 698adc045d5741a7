import tempfile
from enum import Enum
from pathlib import Path
from typing import Annotated

import typer

from depth_ped_detector.console import command_group, run_command

from . import augmentor, commands, forms, library, node, rig, soak, training

app = command_group("Times the project. FASTESTDET is that project's FastestDet.onnx.")
app.command()(library.recorded)
app.command()(soak.soak)
app.command()(forms.forms)
Part = Enum("Part", {name: name for name in ("library", "commands", "node", "rig", "augmentor", "training")})  # type: ignore[misc]


@app.command("all")
def everything(fastestdet: Path, only: Annotated[list[Part] | None, typer.Option()] = None) -> None:
    """Times every feature through each interface, on simulated inputs, small and large."""
    with tempfile.TemporaryDirectory() as name:
        parts = {
            "library": lambda: library.simulated(fastestdet),
            "commands": lambda: commands.measure(Path(name)),
            "node": node.measure,
            "rig": lambda: rig.measure(Path(name)),
            "augmentor": lambda: augmentor.measure(Path(name)),
            "training": lambda: training.measure(Path(name)),
        }
        for part in only or Part:
            parts[part.name]()


run_command(app)
