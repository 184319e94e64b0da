"""The exceptions that users see. Each message names the cause in a sentence."""

__all__ = [
    "ArgumentError",
    "BusyError",
    "CancelledError",
    "DamagedError",
    "InputError",
    "LimitError",
    "NotFoundError",
    "SketchspaceError",
    "StorageError",
]


class SketchspaceError(Exception):
    """Base of every error that sketchspace raises on purpose."""


class CancelledError(SketchspaceError):
    """A `Job` was cancelled."""


class InputError(SketchspaceError, ValueError):
    """A picture, table, folder or option cannot be used as given."""


class ArgumentError(InputError, TypeError):
    """An argument is of a type that cannot be used."""


class LimitError(InputError):
    """An input is larger than a documented limit."""


class NotFoundError(InputError):
    """No indexed photo or collected pair has that name."""


class UnreachableError(InputError):
    """The system would not hand a file over, which says nothing about its content."""


class OverloadedError(UnreachableError):
    """The machine is too busy to read a file now."""


class DownloadError(InputError):
    """A network's weights cannot be fetched."""


class StorageError(SketchspaceError):
    """An index or model is missing, damaged, too new, busy or cannot be written."""


class BusyError(StorageError):
    """Another process is writing to the index."""


class DamagedError(StorageError):
    """A stored file is not what it should be."""
