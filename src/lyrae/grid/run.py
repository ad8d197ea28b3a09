"""Computing a grid, a part at a time, so that a stopped run loses almost nothing."""

import time
from collections.abc import Iterable, Sequence
from contextlib import closing
from itertools import islice
from pathlib import Path
from typing import Any

from lyrae.constants import DAY
from lyrae.grid.storage import (
    BOLOMETRIC,
    PHASES,
    STARS_PER_PART,
    claim_folder,
    part_path,
    read_part,
    write_part,
)
from lyrae.parallel import ordered_map
from lyrae.progress import progress
from lyrae.pulsation.model import SOLVER_VERSION, Model, resample
from lyrae.star import MODES, Outcome, Star

# Even a killed run loses no more than about this much work.
SECONDS_BETWEEN_SAVES = 10.0


def solve_star(task: tuple[int, Star]) -> list[dict[str, Any]]:
    """A row for each mode. `seconds` is what that mode would cost alone, the static model included."""
    number, star = task
    rows = [
        {"star": number, **star._asdict(), "mode": mode, "outcome": str(Outcome.FAILED)} for mode in MODES
    ]
    try:
        started = time.thread_time()
        model = Model(star)
        static_seconds = time.thread_time() - started
        for mode, row in zip(MODES, rows, strict=True):
            started = time.thread_time()
            linear, result = model.linear_modes[mode], model.settle(mode)
            row.update(outcome=str(result.outcome), linear_period=linear.period / DAY, growth=linear.growth)
            row.update(cycles=result.cycles, seconds=static_seconds + time.thread_time() - started)
            if len(result.track):
                row.update(zip(BOLOMETRIC, resample(result, PHASES), strict=True))
                row.update(period=result.period, multiplier=result.multiplier)
    except (ArithmeticError, ValueError):
        pass  # The rows say "failed", and the other stars go on.
    return rows


def run_grid(
    folder: Path,
    stars: Sequence[Star],
    origin: dict[str, Any],
    *,
    workers: int | None = None,
    dask: str | None = None,
) -> None:
    """Compute those of `stars` that `folder` lacks. `origin` says how they were chosen."""
    claim_folder(folder, {**origin, "solver": SOLVER_VERSION}, len(stars))
    missing: dict[Path, range] = {}
    for number, first in enumerate(range(0, len(stars), STARS_PER_PART)):
        path = part_path(folder, number)
        done = len(read_part(path)) // len(MODES) if path.exists() else 0
        if members := range(first + done, min(first + STARS_PER_PART, len(stars))):
            missing[path] = members

    tasks = ((member, stars[member]) for members in missing.values() for member in members)
    done = len(stars) - sum(map(len, missing.values()))
    with (
        closing(ordered_map(solve_star, tasks, workers=workers, dask=dask)) as results,
        progress(None, "solving", total=len(stars), initial=done, delay=0) as bar,
    ):
        for path, members in missing.items():
            _extend_part(path, islice(results, len(members)), bar)


def _extend_part(path: Path, results: Iterable[list[dict[str, Any]]], bar: Any) -> None:
    """Add stars to a part, saving it now and then, and also if the run is interrupted."""
    rows, saved = read_part(path).rows() if path.exists() else [], time.monotonic()
    try:
        for star_rows in results:
            rows += star_rows
            bar.update()
            if time.monotonic() - saved > SECONDS_BETWEEN_SAVES:
                write_part(path, rows, BOLOMETRIC)
                saved = time.monotonic()
    finally:
        if rows:
            write_part(path, rows, BOLOMETRIC)
