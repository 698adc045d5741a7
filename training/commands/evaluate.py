"""`ped-train evaluate`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from depth_ped_detector.console import say
from depth_ped_detector.errors import InputError
from depth_ped_detector.settings import HELP, Settings

from ..arguments import Folder, Seed, open_datasets
from ..labelling.settings import USUAL_STORE, LabelSettings, LabelStore, label_options
from .printing import print_figures

DETR, KID_FEATURES = "facebook/detr-resnet-50", "facebook/dinov2-small"


@label_options
def evaluate(
    inputs: Annotated[list[Path], typer.Argument(metavar="INPUT...", help="Depth data sets, or bags with colour.")],
    output: Folder = Path("out/evaluation"),
    model: Annotated[str, typer.Option(help=HELP["model"])] = Settings.model,
    min_score: Annotated[
        float, typer.Option(min=0, max=1, help="The threshold for recall and false alarms.")
    ] = Settings.min_score,
    classifier: Annotated[str, typer.Option(help=HELP["classifier"])] = Settings.classifier,
    sequence: Annotated[list[str] | None, typer.Option(help="Only this sequence. May be repeated.")] = None,
    stress: Annotated[
        bool, typer.Option(help="Also with readings lost, useless intensity images, and at 176x144.")
    ] = False,
    generator: Annotated[
        str | None, typer.Option(help="Score this generator, or `default`, against the data sets' real people.")
    ] = None,
    backgrounds: Annotated[Path | None, typer.Option(help="A COCO folder of pictures for it to paint into.")] = None,
    judge: Annotated[str, typer.Option(help="Looks for its people: a DETR, or FastestDet's .onnx.")] = DETR,
    features: Annotated[str, typer.Option(help="The network for KID: a hub name or a folder.")] = KID_FEATURES,
    people: Annotated[int, typer.Option(min=2, max=5000, help="The most real people to compare with.")] = 300,
    seed: Seed = 0,
    labels: LabelStore = USUAL_STORE,
    **options: Any,
) -> None:
    """Score a detector, with plots and a sheet of its worst errors; or score a generator."""
    if model.endswith(".safetensors"):
        generator = model
    if (generator is None) != (backgrounds is None):
        raise InputError("to score a generator, give both --generator and --backgrounds")
    if generator and backgrounds:
        from psgan_augmentor.painting.painter import Painter

        from ..evaluation.generators import Jury, check_folder

        loaded = open_datasets(inputs)
        check_folder(output)
        painter = Painter(generator)
        print_figures(
            Jury(loaded, open_datasets([backgrounds])[0], judge, features, people, seed).score(painter, output)
        )
        say(f"wrote scores.json and sheet.jpg to {output}")
        return
    from ..evaluation import agreement, report
    from ..labelling.kept import open_or_label

    settings = Settings(model=model, min_score=min_score, classifier=classifier)
    labelling = LabelSettings.of(model=model, **options)
    loaded = list(map(agreement.scorable, open_or_label(inputs, labels, labelling, needs_colour=True)))
    if is_model_labelled := agreement.has_made_labels(loaded):
        agreement.check_list(output)
    report.print_summaries(report.evaluate(loaded, settings, sequence or [], stress, output))
    if is_model_labelled:
        agreement.list_disagreements(loaded, sequence or [], settings, output)
    say(f"wrote scores.json, miss_rate.png and errors.png to {output}")
