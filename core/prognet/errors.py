"""The errors that users are meant to see."""


class InputError(Exception):
    """The user's files or settings cannot be used. The message names the file, the cause and the fix."""


class CancelledError(Exception):
    """The user stopped the work."""
