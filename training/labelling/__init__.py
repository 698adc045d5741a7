"""Labels for a recording that do not come from the detector, and corrections to them."""
