"""`ped-train paper`."""

from pathlib import Path
from typing import Annotated

import typer

from ..arguments import Folder, Pictures, open_datasets


def paper(
    train: Annotated[list[Path], typer.Option(help="A depth data set to train on. May be repeated.")],
    test: Annotated[list[Path], typer.Option(help="A depth data set to test on. May be repeated.")],
    pictures: Pictures = None,
    output: Folder = Path("out/paper"),
) -> None:
    """Run the HDD paper's two window experiments, with DET plots."""

    from ..experiments.paper import run_experiments

    results = run_experiments(open_datasets(train), open_datasets(test), open_datasets(pictures or []), output)
    for experiment, curves in results.items():
        print(f"{experiment}: miss rate at 1e-4 false positives per window")
        for name, result in curves.items():
            counts = "{missed} of {people} people, {negatives} negatives".format(**result)
            low, high = result["interval"]
            print(f"  {name:20}{result['miss_rate']:7.2%} ({low:.2%} to {high:.2%}); {counts}")
