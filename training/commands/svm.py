"""`ped-train svm`."""

from typing import Annotated

import typer

from depth_ped_detector.console import say
from depth_ped_detector.errors import InputError

from ..arguments import Datasets, DeviceName, ModelFile, Pictures, Seed, open_datasets


def svm(
    datasets: Datasets,
    output: ModelFile,
    base: Annotated[
        str | None, typer.Option(help="A model to adapt, or `default`. Without it, training starts from nothing.")
    ] = None,
    pictures: Pictures = None,
    epochs: Annotated[
        float | None, typer.Option(min=0.1, max=10_000, help="Passes over the patches. Default: 3.")
    ] = None,
    device: DeviceName = "auto",
    seed: Seed = 0,
) -> None:
    """Train a detector, or adapt one to a site. Training that was stopped goes on when it is started again."""
    from depth_ped_detector.detect.model import Model
    from depth_ped_detector.files import replacing

    from ..devices import Device
    from ..fitting import adaptation, detector
    from ..fitting.checkpoints import Checkpoint
    from ..outputs import check_model_output

    if base and pictures:
        raise InputError("--pictures is for training from nothing: give it or --base, not both")
    check_model_output(output, base)
    loaded, photographs = open_datasets(datasets, left_out=("test",)), open_datasets(pictures or [])
    chosen = Device.named(device)
    checkpoint = Checkpoint() if base else Checkpoint.beside(output, loaded, epochs, seed)
    with replacing(output) as draft:  # so that a bad path fails before the training, not after it
        if base:
            model = adaptation.adapt_detector(Model.load(base), loaded, seed, chosen, epochs or adaptation.EPOCHS)
        else:
            model = detector.Trainer(seed, chosen, checkpoint).fit(loaded, epochs or detector.EPOCHS)
            model = detector.finish(model, loaded, photographs, seed, chosen)
        model.save(draft)
    checkpoint.remove()
    say(f"wrote {output}")
