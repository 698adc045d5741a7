"""A simulated robot among people, driven by real Nav2, with the detector and without."""
