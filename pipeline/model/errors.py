"""Errors that users can act on. Each message is one line that names the file or option and the cause."""


class MvsumError(Exception):
    """The work could not be done."""

    exit_status = 1


class UsageError(MvsumError, ValueError):
    """An option, setting or argument is wrong."""

    exit_status = 2
