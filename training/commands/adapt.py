"""`ped-train adapt`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from depth_ped_detector.console import say

from ..arguments import DeviceName, ModelFile, Seed
from ..labelling.settings import USUAL_STORE, LabelSettings, LabelStore, label_options


@label_options
def adapt(
    inputs: Annotated[list[Path], typer.Argument(metavar="INPUT...", help="Recordings, or labelled depth sets.")],
    output: ModelFile,
    base: Annotated[str, typer.Option(help="The model to adapt: a file, `default` or `simulated`.")] = "default",
    labels: LabelStore = USUAL_STORE,
    epochs: Annotated[float, typer.Option(min=0.1, max=10_000, help="Passes over the patches.")] = 3.0,
    device: DeviceName = "auto",
    seed: Seed = 0,
    **options: Any,
) -> None:
    """Adapt the detector to a site, from recordings with or without people in them."""
    settings = LabelSettings.of(model=base, **options)

    from depth_ped_detector.detect.model import Model
    from depth_ped_detector.files import replacing

    from ..devices import Device
    from ..fitting.site import adapt_to_site
    from ..labelling.kept import open_or_label
    from ..outputs import check_model_output

    check_model_output(output, base)
    model, chosen = Model.load(base), Device.named(device)
    with replacing(output) as draft:  # so that a bad path fails before the training, not after it
        datasets = open_or_label(inputs, labels, settings, needs_colour=False, left_out=("test",))
        adapt_to_site(model, datasets, seed, chosen, epochs).save(draft)
    say(f"wrote {output}")
