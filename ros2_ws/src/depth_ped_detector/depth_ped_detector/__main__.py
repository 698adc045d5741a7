"""`python -m depth_ped_detector` is `depth-ped`."""

from .cli import main

main()
