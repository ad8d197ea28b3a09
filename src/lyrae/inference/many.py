"""Fitting a catalogue: in parallel, through a journal on disk from which a stopped run goes on."""

from __future__ import annotations

import hashlib
import json
import os
import pickle
import tempfile
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache, partial
from itertools import chain, islice
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

import numpy as np

from lyrae import __version__
from lyrae.emulator.model import load_emulator
from lyrae.errors import InputError
from lyrae.files import writing
from lyrae.inference.calibration import load_calibration
from lyrae.inference.fitting import SAMPLES, check_sampling, fit
from lyrae.inference.priors import Priors, measurements
from lyrae.inference.result import blank_row, with_units
from lyrae.observed import LightCurve, Stars, read_stars
from lyrae.observed.readers.options import OPTION_NAMES
from lyrae.parallel import ordered_map
from lyrae.progress import progress

if TYPE_CHECKING:
    from astropy.table import Table

# Starting the workers takes as long as fitting this many stars.
_FEW_STARS = 40
_ROWS_AT_ONCE = 1000
_emulator_in = lru_cache(1)(lambda path, name: load_emulator(path))


def fit_row(
    options: dict[str, Any], emulator: str, task: tuple[str, LightCurve]
) -> tuple[str, dict[str, Any]]:
    """A star's row, whether or not it can be fitted."""
    key, curve = task
    try:
        options = {**options, "model": _emulator_in(options.get("model"), emulator)}
        return key, fit(curve, **options).row
    except InputError as error:
        status, message = curve.failed_status(error), str(error)
    except (ArithmeticError, ValueError) as error:
        status, message = "failed", f"the computation failed: {error}"
    return key, blank_row(curve.id, ()) | {"status": status, "notes": message}


class Journal:
    """Rows in the stars' order, one JSON line each, beside a digest of the data and options that made it."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._bands: dict[str, None] = {}
        self._widths: Counter[str] = Counter()
        self.statuses: Counter[str] = Counter()
        self.first_failure = ""
        self.fitted = 0

    def fill(self, stars: Stars, options: dict[str, Any], workers: int | None, dask: str | None) -> None:
        """Keep the leading rows that are still valid, and fit the rest."""
        emulator = load_emulator(options.get("model")).name
        # A fault in the options is not each star's, so it stops the run at once.
        check_sampling(options.get("samples", SAMPLES), options.get("seed", 0))
        Priors(load_emulator(options.get("model")), measurements(options, {}), options.get("priors"))
        chosen = sorted((options | {"model": emulator}).items())
        settings = pickle.dumps((__version__, load_calibration(), chosen))
        tasks = ((_digest(settings, curve), curve) for curve in stars)
        self._file.seek(0)
        for task in tasks:
            start, line = self._file.tell(), self._file.readline()
            if not (line.startswith(f'["{task[0]}"'.encode()) and line.endswith(b"]\n")):
                break
            self._count(json.loads(line)[1])
        else:
            self._file.truncate(self._file.tell())
            return
        self._file.seek(start)
        self._file.truncate()
        done = self.statuses.total()
        if workers is None and len(stars) - done < _FEW_STARS:
            workers = 1
        rows = ordered_map(
            partial(fit_row, options, emulator), chain([task], tasks), workers=workers, dask=dask
        )
        for key, row in progress(rows, "fitting", total=len(stars), initial=done):
            self._file.write(json.dumps([key, row], default=np.generic.item).encode() + b"\n")
            self._file.flush()
            self._count(row)

    def _count(self, row: dict[str, Any]) -> None:
        self.statuses[row["status"]] += 1
        self._bands |= dict.fromkeys(name[4:] for name in row if name.startswith("rms_"))
        self._widths |= Counter({name: len(cell) for name, cell in row.items() if isinstance(cell, str)})
        self.fitted += bool(row["mode"])
        if not row["mode"]:
            self.first_failure = self.first_failure or f"{row['id']}: {row['notes']}"

    def tables(self) -> Iterator[Table]:
        """The rows, a block at a time."""
        from astropy.table import Table

        blank = blank_row("", self._bands)
        kinds = [
            f"U{self._widths[name] or 1}" if empty == "" else type(empty) for name, empty in blank.items()
        ]
        self._file.seek(0)
        while rows := [json.loads(line)[1] for line in islice(self._file, _ROWS_AT_ONCE)]:
            columns = {name: [row.get(name, empty) for row in rows] for name, empty in blank.items()}
            yield with_units(Table(columns, dtype=kinds))


def _digest(settings: bytes, curve: LightCurve) -> str:
    digest = hashlib.sha256(settings + repr((curve.id, curve.channels, curve.known, curve.problem)).encode())
    for values in (curve.time, curve.mag, curve.magerr, curve.channel):
        digest.update(values.tobytes())
    return digest.hexdigest()[:24]


@contextmanager
def open_journal(path: str | os.PathLike[str] | None) -> Iterator[Journal]:
    """A journal at `path`, which is removed once the work succeeds, or else a temporary one."""
    if path is None:
        with tempfile.TemporaryFile() as scratch:
            yield Journal(scratch)
        return
    with writing(path), Path(path).open("a+b") as file:
        file.seek(0)
        if not b'["'.startswith(file.read(2)):
            raise InputError(f"{path} is not a journal of fits: move it away")
        try:
            yield Journal(file)
        finally:
            if not Path(path).stat().st_size:
                Path(path).unlink()
    Path(path).unlink(missing_ok=True)


def fit_many(
    sources: Any,
    *,
    workers: int | None = None,
    dask: str | None = None,
    journal: str | os.PathLike[str] | None = None,
    **options: Any,
) -> Table:
    """Fit every star of `read_stars`' result, or of anything that it takes, and return a row for each.

    The options are `fit`'s. A star that cannot be fitted gets a status. The work is shared among `workers`
    processes (default: one a core) or sent to the scheduler at the address `dask`. If a run with a `journal`
    file is stopped, the same call goes on from where it was.
    """
    from astropy.table import vstack

    stars = sources
    if not isinstance(sources, Stars):
        reading = {name: options.pop(name) for name in OPTION_NAMES if name in options}
        stars = read_stars(sources, progress=True, **reading)
    with open_journal(journal) as rows:
        rows.fill(stars, options, workers, dask)
        return vstack(list(rows.tables()))
