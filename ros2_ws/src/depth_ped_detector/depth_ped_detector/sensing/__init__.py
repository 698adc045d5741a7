"""Any sensor's frame becomes one upright, metric view, and is checked for soundness."""
