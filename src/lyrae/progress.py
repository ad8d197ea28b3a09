"""Progress bars, the same for all long work."""

import sys
from collections.abc import Iterable
from typing import Any


def progress(items: Iterable[Any] | None, label: str, unit: str = "star", **options: Any) -> Any:
    """A bar on standard error that appears only if the work takes a while. The options are tqdm's."""
    from tqdm import tqdm

    # A log file keeps every update.
    interval = 0.3 if sys.stderr.isatty() else 5.0
    return tqdm(items, label, unit=unit, mininterval=interval, smoothing=0.05, **{"delay": 1} | options)
