"""An `Executor` on a Dask scheduler, which says so when the cluster fails."""

import logging
import threading
from collections.abc import Iterator
from concurrent.futures import CancelledError, Executor
from contextlib import contextmanager, suppress
from typing import Any

from sketchspace.errors import InputError, SketchspaceError

_PATIENCE = 10

log = logging.getLogger("sketchspace")


@contextmanager
def cluster(address: str | None) -> Iterator[Executor | None]:
    """An executor on a Dask scheduler, or None without an address."""
    if address is None:
        yield None
        return
    try:
        from distributed import Client, KilledWorker
    except ImportError:
        raise InputError(
            '--scheduler needs the cluster extra: run pip install ".[cluster]" in the checkout.'
        ) from None
    for name in ("distributed", "tornado", "asyncio"):  # They log a lost connection's traceback.
        logging.getLogger(name).setLevel(logging.CRITICAL + 1)
    try:
        client = Client(address, timeout=_PATIENCE, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot reach a Dask scheduler at {address}: {error}") from None
    finished = threading.Event()
    threading.Thread(target=_watch, args=(client, address, finished), daemon=True).start()
    try:
        with suppress(TimeoutError):
            client.wait_for_workers(1, timeout=_PATIENCE)
        if not client.nthreads():
            raise InputError(f"The Dask scheduler at {address} has no workers; start some first.")
        yield client.get_executor(pure=False)
    except SketchspaceError:
        raise
    except Exception as error:
        if client.status == "running" and not isinstance(error, CancelledError | KilledWorker):
            raise
        raise SketchspaceError(
            f"The Dask scheduler at {address}, or its workers, went away; "
            "run the command again to go on."
        ) from None
    finally:
        finished.set()
        with suppress(Exception):
            client.close(timeout=2)


def _watch(client: Any, address: str, finished: threading.Event) -> None:
    """Workers may come back, so losing them all is a warning."""
    had_workers = False
    while not finished.wait(_PATIENCE / 2):
        with suppress(Exception):
            has_workers = bool(client.nthreads())
            if had_workers and not has_workers:
                log.warning("The Dask scheduler at %s has no workers left; waiting.", address)
            had_workers = has_workers
