"""Where people can stand."""
