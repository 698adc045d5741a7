"""The `ped-train` command. Heavy imports wait until the arguments are checked."""

from pathlib import Path
from typing import Annotated

import typer

from depth_ped_detector.console import command_group, run_command, say
from depth_ped_detector.errors import InputError
from depth_ped_detector.settings import HELP, Settings

from .arguments import DeviceName, Folder, Seed, open_datasets
from .experiments.cli import app as experiments

app = command_group("Simulates depth data, and trains and evaluates detectors and generators.")
app.add_typer(experiments, name="experiment")

Datasets = Annotated[list[Path], typer.Argument(metavar="DATASET...", help="Depth data sets: COCO folders.")]
ModelFile = Annotated[Path, typer.Option("--output", "-o", help="The model file to write.")]
Pictures = Annotated[
    list[Path] | None, typer.Option(help="A COCO folder of photographs for HOG to learn from. May be repeated.")
]
DETR, KID_FEATURES = "facebook/detr-resnet-50", "facebook/dinov2-small"


def _print_figures(figures: dict[str, float]) -> None:
    for name, value in figures.items():
        print(f"{name}: {round(value, 3)}")


@app.command()
def simulate(
    output: Folder,
    frames: Annotated[int, typer.Option(min=1, max=1_000_000)] = 1000,
    seed: Seed = 0,
    camera: Annotated[
        str | None, typer.Option(help="One camera, such as sr4000 or kinect1_vga. Default: a mix.")
    ] = None,
    rooms: Annotated[
        Path | None, typer.Option(help="A depth data set whose frames without people serve as rooms too.")
    ] = None,
    scenes: Annotated[str, typer.Option(help="mixed, crowded, plain, near, hall, glass or black_floor.")] = "mixed",
    mount: Annotated[
        str | None, typer.Option(help="robot, knee-high, floor-facing, steep or overhead. Default: a mix.")
    ] = None,
) -> None:
    """Write a depth data set of simulated people and rooms, with exact labels."""
    from .simulation import stills

    stills.simulate(stills.Recipe(frames, seed, camera, rooms, scenes=scenes, mount=mount), output)
    say(f"wrote {frames} frames to {output}")


@app.command()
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

    from .devices import Device
    from .fitting import adaptation, detector
    from .fitting.checkpoints import Checkpoint
    from .outputs import check_model_output

    if base and pictures:
        raise InputError("--pictures is for training from nothing: leave out it or --base")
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


@app.command()
def rebuild(
    recorded: Annotated[Path, typer.Argument(help="The folder with people-train, silhouettes and empty-train.")],
    output: ModelFile,
    pictures: Pictures = None,
    work: Annotated[Path, typer.Option(help="Where the simulated frames go: about 7 GB.")] = Path("out/rebuild"),
    device: DeviceName = "auto",
) -> None:
    """Rebuild the shipped models from their seeds. The simulated one is written beside the default one."""
    from . import shipped
    from .devices import Device
    from .outputs import check_model_output

    for file in (output, shipped.simulated_beside(output)):
        check_model_output(file)  # before the hours of simulating
    shipped.rebuild(recorded, open_datasets(pictures or []), output, work, Device.named(device))
    say(f"wrote {output} and {shipped.simulated_beside(output)}")


@app.command()
def gan(
    datasets: Annotated[list[Path], typer.Argument(metavar="DATASET...", help="COCO folders of photographed people.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="The run's folder. A run that is in it goes on.")],
    preset: Annotated[str, typer.Option(help="compact, paper, or styled: the shipped one's, for masks.")] = "compact",
    variant: Annotated[str | None, typer.Option(help="psgan (default), pix2pix, A, B, C, or shape: guided.")] = None,
    samples: Annotated[int | None, typer.Option(min=1, help="Patches to train on. Default: the preset's.")] = None,
    batch: Annotated[int | None, typer.Option(min=1, max=1024, help="In each process. Default: the preset's.")] = None,
    features: Annotated[str | None, typer.Option(help="The styled preset's ResNet: a hub name or a folder.")] = None,
    checkpoint_seconds: Annotated[float, typer.Option(min=0, help="Between checkpoints and previews.")] = 120,
    device: DeviceName = "auto",
    seed: Seed = 0,
) -> None:
    """Train a generator that paints people."""

    from .gan.presets import choose_recipe

    recipe = choose_recipe(preset, variant, samples=samples, batch=batch, features=features, seed=seed)
    loaded = open_datasets(datasets, left_out=("val", "test"))
    from .devices import Device
    from .gan.trainer import FILE_NAME, train_generator

    with Device.named(device).joined() as chosen:
        train_generator(loaded, recipe, output, chosen, checkpoint_seconds)
    say(f"wrote {output / FILE_NAME}")


@app.command()
def evaluate(
    datasets: Datasets,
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
) -> None:
    """Score a detector, with plots and a sheet of its worst errors; or score a generator."""
    if model.endswith(".safetensors"):
        generator = model
    if (generator is None) != (backgrounds is None):
        raise InputError("to score a generator, give both --generator and --backgrounds")
    loaded = open_datasets(datasets)
    if generator and backgrounds:
        from psgan_augmentor.painting.painter import Painter

        from .evaluation.generators import Jury, check_folder

        check_folder(output)
        painter = Painter(generator)
        _print_figures(
            Jury(loaded, open_datasets([backgrounds])[0], judge, features, people, seed).score(painter, output)
        )
        say(f"wrote scores.json and sheet.jpg to {output}")
        return
    from .evaluation import report

    settings = Settings(model=model, min_score=min_score, classifier=classifier)
    report.print_summaries(report.evaluate(loaded, settings, sequence or [], stress, output))
    say(f"wrote scores.json, miss_rate.png and errors.png to {output}")


@app.command()
def paper(
    train: Annotated[list[Path], typer.Option(help="A depth data set to train on. May be repeated.")],
    test: Annotated[list[Path], typer.Option(help="A depth data set to test on. May be repeated.")],
    pictures: Pictures = None,
    output: Folder = Path("out/paper"),
) -> None:
    """Run the HDD paper's two window experiments, with DET plots."""

    from .experiments.paper import run_experiments

    results = run_experiments(open_datasets(train), open_datasets(test), open_datasets(pictures or []), output)
    for experiment, curves in results.items():
        print(f"{experiment}: miss rate at 1e-4 false positives per window")
        for name, result in curves.items():
            counts = "{missed} of {people} people, {negatives} negatives".format(**result)
            low, high = result["interval"]
            print(f"  {name:20}{result['miss_rate']:7.2%} ({low:.2%} to {high:.2%}); {counts}")


@app.command()
def tracking(
    model: Annotated[str, typer.Option(help=HELP["model"])] = Settings.model,
    min_score: Annotated[float, typer.Option(help=HELP["min_score"])] = Settings.min_score,
    crossings: Annotated[int, typer.Option(min=0, help="Clips of 5 s with three people.")] = 24,
    drives: Annotated[int, typer.Option(min=0, help="Clips of 30 s with nobody.")] = 20,
    bystanders: Annotated[int, typer.Option(min=0, help="Clips past eight people who keep still.")] = 0,
    handovers: Annotated[int, typer.Option(min=0, help="Clips with four cameras and three people.")] = 0,
    encounters: Annotated[int, typer.Option(min=0, help="Clips in which one person comes close.")] = 0,
    seed: Seed = 0,
) -> None:
    """Score tracking on simulated clips from a moving robot."""
    from .evaluation.encounters import score_encounters
    from .evaluation.handovers import score_handovers
    from .evaluation.tracks import score_bystanders, score_crossings, score_empty_drives

    settings = Settings(model=model, min_score=min_score)
    for score, count in (
        (score_crossings, crossings),
        (score_bystanders, bystanders),
        (score_empty_drives, drives),
        (score_handovers, handovers),
        (score_encounters, encounters),
    ):
        if count:
            _print_figures(score(settings, count, seed))


@app.command()
def mounts(datasets: Datasets, model: Annotated[str, typer.Option(help=HELP["model"])] = Settings.model) -> None:
    """Score a detector on frames that are turned, or made into point clouds."""
    from .evaluation.mounts import score_mounts

    _print_figures(score_mounts(open_datasets(datasets), model))


def main() -> None:
    run_command(app)
