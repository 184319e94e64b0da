"""One update, in a process of its own: it can have a low priority, and gives its memory back."""

import logging
import os
import signal
import sys
import threading
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

from sketchspace.common.jobs import Job
from sketchspace.errors import BusyError, CancelledError, SketchspaceError

_NICENESS, _BELOW_NORMAL = 10, 0x4000


def work(folder: Path, options: dict[str, Any], line: Connection) -> None:
    """It takes "pause", "resume" and "cancel" from `line`, and sends (kind, value) back."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the parent's to handle.
    _lower_priority()
    from sketchspace.index import Index

    sending = threading.Lock()

    def tell(kind: str, value: object) -> None:
        with sending, suppress(OSError):
            line.send((kind, value))

    class Notes(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            tell("note", record.getMessage())

    def obey() -> None:
        with suppress(EOFError, OSError):
            while True:
                getattr(job, line.recv())()
        os._exit(1)  # The parent has gone. An update may be killed at any point.

    job = Job(lambda *_: tell("progress", job.status()))
    logging.getLogger("sketchspace").handlers = [Notes(logging.WARNING)]
    threading.Thread(target=obey, daemon=True).start()
    try:
        Index(folder).update(progress=job, **options)
        tell("done", None)
    except CancelledError:
        tell("cancelled", None)
    except BusyError as error:
        tell("busy", str(error))
    except (SketchspaceError, OSError) as error:
        tell("failed", str(error))


def _lower_priority() -> None:
    if sys.platform == "win32":
        import ctypes

        ctypes.windll.kernel32.SetPriorityClass(ctypes.c_void_p(-1), _BELOW_NORMAL)
    else:
        with suppress(OSError):
            os.nice(_NICENESS)
