"""How the detector did on a recording, as one page."""
