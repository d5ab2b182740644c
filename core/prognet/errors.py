"""The errors that users are meant to see."""


class InputError(Exception):
    """The user's files or settings cannot be used. The message names the file, the cause and the fix."""


class TooFewEventsError(InputError):
    """The cohort has too few events for the analysis that was asked for."""


class CancelledError(Exception):
    """The user stopped the work."""
