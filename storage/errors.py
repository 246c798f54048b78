"""The root of mvsum's errors. It lies here since a store's errors derive from it, and storage is lowest."""


class MvsumError(Exception):
    """The work could not be done."""

    __module__ = "mvsum"
    exit_status = 1
