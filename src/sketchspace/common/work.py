"""Long work: spreading it over an `Executor`, and reporting its progress."""

import os
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Executor, Future
from contextlib import ExitStack, contextmanager
from typing import TypeAlias, TypeVar
from weakref import WeakSet

from sketchspace.errors import SketchspaceError

Progress: TypeAlias = Callable[[str, int, int], None]
"""Called with what is being done, how many are finished, and how many there are."""

T = TypeVar("T")
R = TypeVar("R")

IN_FLIGHT = 256
ROWS_WORTH_THREADS = 1500
_ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"), "1"
)

download_displays: list[Progress] = []
_own_pools: WeakSet[Executor] = WeakSet()
# The limit on BLAS is the whole process's, so it stands until its last holder has finished.
_blas_limit, _blas_holders, _blas_lock = ExitStack(), list[None](), threading.Lock()


def silent(task: str, done: int, total: int) -> None:
    """The `Progress` that shows nothing."""


@contextmanager
def showing_downloads(progress: Progress) -> Iterator[None]:
    """For a process that does one piece of work, any thread of which may need a network."""
    download_displays.append(progress)
    try:
        yield
    finally:
        download_displays.remove(progress)


def batches(items: Sequence[T], size: int) -> Iterator[Sequence[T]]:
    """Consecutive slices of at most `size` items."""
    return (items[start : start + size] for start in range(0, len(items), size))


def ordered_map(
    function: Callable[[T], R], tasks: Iterable[T], executor: Executor | None, most: int = IN_FLIGHT
) -> Iterator[R]:
    """Like `Executor.map`, but with a bounded number of tasks in flight, so memory stays flat."""
    if executor is None:
        yield from map(function, tasks)
        return
    pending: deque[Future[R]] = deque()
    try:
        for task in tasks:
            pending.append(executor.submit(function, task))
            while pending and (len(pending) >= most or pending[0].done()):
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        # Our own pool kills its workers and fails their tasks, which it cannot once cancelled.
        for future in () if executor in _own_pools else pending:
            future.cancel()


@contextmanager
def local_pool(executor: Executor | None, worthwhile: bool) -> Iterator[Executor | None]:
    """The caller's executor; or a process a core, if the work repays starting them; or None."""
    if executor is not None or not worthwhile:
        yield executor
        return
    # Unlike multiprocessing, loky does not run the caller's script again in each worker.
    import loky

    pool = loky.ProcessPoolExecutor(
        loky.cpu_count(), env=_ONE_THREAD, initializer=_follow_parent, initargs=(os.getpid(),)
    )
    _own_pools.add(pool)
    try:
        yield pool
    except loky.BrokenProcessPool:
        raise SketchspaceError(
            "A worker process died, perhaps for lack of memory; run the command again to go on."
        ) from None
    finally:
        pool.shutdown(kill_workers=True)


@contextmanager
def blas_threads_for(rows: int) -> Iterator[None]:
    """One thread for small problems: more gain little, and on a busy machine they spin."""
    from threadpoolctl import threadpool_limits

    if rows >= ROWS_WORTH_THREADS:
        yield
        return
    with _blas_lock:
        _blas_limit.enter_context(threadpool_limits(1, "blas"))
        _blas_holders.append(None)
    try:
        yield
    finally:
        with _blas_lock:
            _blas_holders.pop()
            if not _blas_holders:
                _blas_limit.close()


def _follow_parent(parent: int) -> None:
    """Make a worker end when its parent is killed, and leave Ctrl-C to the parent."""
    import signal

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if os.name == "posix":
        threading.Thread(target=watch, daemon=True).start()
