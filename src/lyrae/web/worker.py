"""A process that runs long tasks one at a time, so that they can be stopped and never hold up the page."""

import multiprocessing
import os
import re
import threading
import time
import traceback
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

from tqdm import tqdm

from lyrae.emulator.model import Emulator
from lyrae.errors import InputError
from lyrae.parallel import start_worker
from lyrae.web.limits import Limits

_POLL_SECONDS = 0.05
# Enough that the sliders win the processor, and not so much that a job starves on a busy machine.
_NICENESS = 5


@dataclass
class Workspace:
    """What a task is given. The files that it writes to `folder` can be downloaded."""

    folder: Path
    emulator: Emulator
    limits: Limits
    report: Callable[[str, float | None], None]


class Worker:
    """The server's end of one process, which starts on first use and again after it has been stopped."""

    def __init__(self, emulator: Emulator, limits: Limits) -> None:
        self._setup = (emulator.metadata, emulator.arrays, emulator.name), limits
        self._seconds = limits.job_seconds
        self._process: Any = None

    def run(
        self,
        task: str,
        folder: Path,
        arguments: dict[str, Any],
        report: Callable[[str, float | None], None],
        cancelled: Callable[[], bool],
    ) -> dict[str, Any]:
        """Call `run` of the module `lyrae.web.tasks.<task>`. Any failure is an InputError."""
        deadline = time.monotonic() + self._seconds
        try:
            if self._process is None or not self._process.is_alive():
                report("starting", None)
                self._start()
            self._pipe.send((task, folder, arguments))
            while not cancelled() and time.monotonic() < deadline:
                if self._pipe.poll(_POLL_SECONDS):
                    kind, content = self._pipe.recv()
                    if kind == "result":
                        return content
                    if kind == "error":
                        raise InputError(content)
                    report(*content)
            reason = f"the job was stopped at the limit of {self._seconds:g} s: use the command line"
        except (EOFError, OSError):
            reason = "the job's process died, perhaps for lack of memory"
        self.stop()
        raise InputError("the job was cancelled" if cancelled() else reason)

    def _start(self) -> None:
        context = multiprocessing.get_context("spawn")
        self._pipe, far_end = context.Pipe()
        self._process = context.Process(target=_serve, args=(far_end, os.getpid()), daemon=True)
        self._process.start()
        far_end.close()
        self._pipe.send(self._setup)

    def stop(self) -> None:
        if self._process is not None:
            self._process.kill()
            self._process.join()
            self._pipe.close()
            self._process = None


def _serve(pipe: Connection, parent: int) -> None:
    start_worker(parent)
    # tqdm's own lock is a system semaphore, which a killed process would leave behind.
    tqdm.set_lock(threading.RLock())
    # Figures are only ever saved.
    os.environ["MPLBACKEND"] = "agg"
    if hasattr(os, "nice"):
        os.nice(_NICENESS)
    parts, limits = pipe.recv()
    emulator = Emulator(*parts)
    while True:
        task, folder, arguments = pipe.recv()
        space = Workspace(folder, emulator, limits, lambda *progress: pipe.send(("progress", progress)))
        pipe.send(_outcome(task, space, arguments))


def _outcome(task: str, space: Workspace, arguments: dict[str, Any]) -> tuple[str, Any]:
    try:
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", UserWarning)
            result = import_module(f"lyrae.web.tasks.{task}").run(space, **arguments)
    except InputError as error:
        return "error", _without_paths(str(error), space.folder)
    except Exception:
        traceback.print_exc()
        return "error", "lyrae failed on this input; the terminal that runs `lyrae serve` has the details"
    notes = [str(warning.message) for warning in caught if warning.category is UserWarning]
    return "result", result | {"warnings": [_without_paths(n, space.folder) for n in dict.fromkeys(notes)]}


def _without_paths(message: str, folder: Path) -> str:
    """The library names a file by its path, and the user knows it by its name. See `uploads.store`."""
    return re.sub(re.escape(str(folder)) + r"([/\\]uploads[/\\]\d+[/\\]\w+)?[/\\]?", "", message)
