"""The queue of long jobs, and their results."""

import asyncio
import secrets
import shutil
import tempfile
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from fastapi import HTTPException

from lyrae.emulator.model import Emulator
from lyrae.errors import InputError
from lyrae.web.limits import Limits
from lyrae.web.schemas import JobReport
from lyrae.web.worker import Worker


@dataclass
class Job:
    id: str
    folder: Path
    state: Literal["waiting", "running", "done", "failed"] = "waiting"
    stage: str = "waiting for other jobs"
    fraction: float | None = None
    detail: str | None = None
    result: dict[str, Any] | None = None
    files: dict[str, int] = field(default_factory=dict)  # sizes in bytes
    cancelled: bool = False
    submitted: float = field(default_factory=time.monotonic)
    ended: float | None = None
    finished: asyncio.Event = field(default_factory=asyncio.Event)
    runner: asyncio.Task[None] | None = None

    def progress(self, stage: str, fraction: float | None) -> None:
        self.stage, self.fraction = stage, fraction

    async def report(self, wait: float) -> JobReport:
        """The job's state once it ends, or after `wait` seconds."""
        with suppress(TimeoutError):
            await asyncio.wait_for(self.finished.wait(), wait)
        return JobReport(
            **{
                name: getattr(self, name) for name in ("id", "state", "stage", "fraction", "detail", "result")
            },
            seconds=(self.ended or time.monotonic()) - self.submitted,
            files={name: f"/api/jobs/{self.id}/files/{name}" for name in self.files},
        )


class Jobs:
    """Runs a few jobs at a time, in order of arrival. Use it from the event loop only."""

    def __init__(self, emulator: Emulator, limits: Limits) -> None:
        self._limits = limits
        self._scratch = tempfile.TemporaryDirectory(prefix="lyrae-")
        self._jobs: dict[str, Job] = {}
        # The worker used last is the one that is already running, so one user needs one process.
        self._idle: asyncio.LifoQueue[Worker] = asyncio.LifoQueue()
        for _ in range(limits.running_jobs):
            self._idle.put_nowait(Worker(emulator, limits))

    async def submit(self, task: str, prepare: Callable[[Path], Awaitable[dict[str, Any]]]) -> Job:
        """Queue a task. `prepare` is given the job's folder, and returns the task's arguments."""
        if sum(job.ended is None for job in self._jobs.values()) >= self._limits.unfinished_jobs:
            message = (
                f"the server has {self._limits.unfinished_jobs} unfinished jobs, its limit: try again soon"
            )
            raise HTTPException(429, message, {"Retry-After": "5"})
        name = secrets.token_urlsafe(12)
        job = self._jobs[name] = Job(name, Path(self._scratch.name, name))
        try:
            job.folder.mkdir(parents=True)
            arguments = await prepare(job.folder)
        except BaseException:
            self._forget(job)
            raise
        job.runner = asyncio.create_task(self._run(job, task, arguments))
        return job

    def find(self, name: str) -> Job:
        if name not in self._jobs:
            raise HTTPException(404, "there is no such job: it was cancelled, or newer ones took its place")
        return self._jobs[name]

    async def cancel(self, job: Job) -> None:
        """Stop a job if it has not ended, and delete its files."""
        job.cancelled = True
        if job.runner is not None:
            if job.state == "waiting":
                job.runner.cancel()
            await asyncio.wait([job.runner])
        if job.ended is None:
            self._end(job, "the job was cancelled")
        self._forget(job)

    async def close(self) -> None:
        await asyncio.gather(*map(self.cancel, list(self._jobs.values())))
        while not self._idle.empty():
            self._idle.get_nowait().stop()
        self._scratch.cleanup()

    async def _run(self, job: Job, task: str, arguments: dict[str, Any]) -> None:
        worker = await self._idle.get()
        job.state, job.stage = "running", "starting"
        failure = None
        try:
            job.result = await asyncio.to_thread(
                worker.run, task, job.folder, arguments, job.progress, lambda: job.cancelled
            )
            job.files = {path.name: path.stat().st_size for path in sorted(job.folder.glob("*.*"))}
        except InputError as error:
            failure = str(error)
        finally:
            self._idle.put_nowait(worker)
        shutil.rmtree(job.folder / "uploads", ignore_errors=True)
        self._end(job, failure)
        self._make_room()

    def _end(self, job: Job, failure: str | None) -> None:
        job.state = job.stage = "done" if failure is None else "failed"
        job.detail, job.ended = failure, time.monotonic()
        job.fraction = 1.0 if failure is None else None
        job.finished.set()

    def _make_room(self) -> None:
        ended = sorted((job for job in self._jobs.values() if job.ended), key=lambda job: -(job.ended or 0))
        size = 0
        for count, job in enumerate(ended):
            size += sum(job.files.values())
            if count >= self._limits.kept_jobs or (count and size > self._limits.kept_bytes):
                self._forget(job)

    def _forget(self, job: Job) -> None:
        self._jobs.pop(job.id, None)
        shutil.rmtree(job.folder, ignore_errors=True)
