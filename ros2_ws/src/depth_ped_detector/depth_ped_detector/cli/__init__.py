"""The `depth-ped` command: one file for each verb. Heavy imports wait until the arguments are checked."""

from ..console import PASS_THROUGH, command_group, run_command
from .compile import compile_now
from .detect import detect
from .doctor import doctor
from .node import node
from .play import play
from .report import report

app = command_group("Finds people in depth images.")
app.command()(detect)
app.command()(report)
app.command(context_settings=PASS_THROUGH)(node)
app.command(context_settings=PASS_THROUGH)(play)
app.command(context_settings=PASS_THROUGH)(doctor)
app.command("compile")(compile_now)


def main() -> None:
    run_command(app)
