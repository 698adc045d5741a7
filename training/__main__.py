"""Lets torchrun start the command: `torchrun -m ped_training gan ...`."""

from .cli import main

main()
