"""`ped-train rebuild`."""

from pathlib import Path
from typing import Annotated

import typer

from depth_ped_detector.console import say

from ..arguments import DeviceName, ModelFile, Pictures, open_datasets


def rebuild(
    recorded: Annotated[Path, typer.Argument(help="The folder with people-train, silhouettes and empty-train.")],
    output: ModelFile,
    pictures: Pictures = None,
    work: Annotated[Path, typer.Option(help="Where the simulated frames go: a few GB.")] = Path("out/rebuild"),
    device: DeviceName = "auto",
) -> None:
    """Rebuild the shipped models from their seeds. The simulated one is written beside the default one."""
    from .. import shipped
    from ..devices import Device
    from ..outputs import check_model_output

    for file in (output, shipped.simulated_beside(output)):
        check_model_output(file)  # before the long training
    shipped.rebuild(recorded, open_datasets(pictures or []), output, work, Device.named(device))
    say(f"wrote {output} and {shipped.simulated_beside(output)}")
