"""Errors that users can act on. Each message is one line that names the file or option and the cause."""

from mvsum.storage.errors import MvsumError as MvsumError


class UsageError(MvsumError, ValueError):
    """An option, setting or argument is wrong."""

    exit_status = 2


def one_line(error: BaseException) -> str:
    if isinstance(error, OSError) and error.filename and error.strerror:
        return f"{error.filename}: {error.strerror}"
    text = " ".join(str(error).split())
    return text if text and isinstance(error, MvsumError | OSError) else f"{type(error).__name__}: {text}"
