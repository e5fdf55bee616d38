"""The exception type for errors that are reported to users."""


class HeadweightError(Exception):
    """An error in the input, the settings or the environment. The message is one line: the cause, then the remedy."""
