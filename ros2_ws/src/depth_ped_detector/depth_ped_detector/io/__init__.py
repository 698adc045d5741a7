"""Image messages, bags and data sets become frames; results become files."""
