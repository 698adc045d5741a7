"""The `ped-train` command."""

from depth_ped_detector.console import command_group, run_command

from .commands.adapt import adapt
from .commands.correct import correct
from .commands.evaluate import evaluate
from .commands.gan import gan
from .commands.label import label
from .commands.mounts import mounts
from .commands.paper import paper
from .commands.rebuild import rebuild
from .commands.simulate import simulate
from .commands.svm import svm
from .commands.tracking import tracking
from .experiments.cli import app as experiments

app = command_group("Simulates depth data, and trains and evaluates detectors and generators.")
app.add_typer(experiments, name="experiment")
for verb in (adapt, label, correct, simulate, svm, rebuild, gan, evaluate, paper, tracking, mounts):
    app.command()(verb)


def main() -> None:
    run_command(app)
