"""The error that users are meant to read."""


class InputError(ValueError):
    """Input that can't be used. The message names the cause in one line."""
