"""The verbs of `ped-train`, one in each file. Heavy imports wait until the arguments are checked."""
