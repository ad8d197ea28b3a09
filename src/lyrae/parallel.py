"""Running many independent tasks on this machine's cores or on a Dask cluster."""

import os
import signal
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Executor, Future
from contextlib import contextmanager
from functools import cache
from importlib import import_module
from typing import TypeVar

from threadpoolctl import ThreadpoolController, threadpool_limits

from lyrae.errors import InputError, needs_extra

Task = TypeVar("Task")
Result = TypeVar("Result")

# Enough waiting tasks that one slow task does not idle the other workers.
QUEUED_PER_WORKER = 24


def core_count() -> int:
    """The cores that this process may use, which a batch system may have limited."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@cache
def _blas() -> ThreadpoolController:
    import_module("scipy.linalg")  # It brings a BLAS of its own.
    return ThreadpoolController().select(user_api="blas")


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """On small matrices BLAS's threads gain nothing, and on a busy machine they cost a hundredfold."""
    with _blas().limit(limits=1):
        yield


def start_worker(parent: int) -> None:
    def leave_with_parent() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    # The parent handles Ctrl-C. If it is killed outright, its workers must not run on.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=leave_with_parent, daemon=True).start()
    os.environ.update(OPENBLAS_NUM_THREADS="1", OMP_NUM_THREADS="1")
    threadpool_limits(1)


@contextmanager
def _holding_ctrl_c() -> Iterator[None]:
    """Processes started meanwhile inherit this, so that Ctrl-C gives no traceback from their start-up."""
    if sys.platform == "win32":
        yield
        return
    # Starting this helper, as the first worker would, lifts the block.
    import_module("multiprocessing.resource_tracker").ensure_running()
    before = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


@contextmanager
def _local_pool(workers: int) -> Iterator[tuple[Executor, int]]:
    # The standard library's workers would run the user's script again, unless it guards against that.
    from loky import ProcessPoolExecutor

    pool = ProcessPoolExecutor(workers, initializer=start_worker, initargs=(os.getpid(),))
    try:
        with _holding_ctrl_c():
            pool.submit(int)  # The first task starts the workers.
        yield pool, workers
    except BrokenExecutor:
        raise InputError("a worker process died; run the command again to resume") from None
    finally:
        pool.shutdown(kill_workers=True)


@contextmanager
def _dask_pool(address: str) -> Iterator[tuple[Executor, int]]:
    with needs_extra("dask"):
        from distributed import Client
    try:
        client = Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError):
        raise InputError(f"no Dask scheduler answers at {address}") from None
    with client:
        yield client.get_executor(pure=False), max(sum(client.nthreads().values()), 8)


def ordered_map(
    function: Callable[[Task], Result],
    tasks: Iterable[Task],
    *,
    workers: int | None = None,
    dask: str | None = None,
) -> Generator[Result, None, None]:
    """Yield `function(task)` in the tasks' order, holding only a few at a time.

    It uses `workers` local processes (default: every core), or the Dask scheduler at the address `dask`.
    """
    workers = core_count() if workers is None else workers
    if workers < 1:
        raise InputError(f"workers must be at least 1, got {workers}")
    if dask is None and workers == 1:
        with one_blas_thread():
            yield from map(function, tasks)
        return
    with _dask_pool(dask) if dask else _local_pool(workers) as (pool, size):
        waiting: deque[Future[Result]] = deque()
        for task in tasks:
            waiting.append(pool.submit(function, task))
            if len(waiting) >= QUEUED_PER_WORKER * size:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()
