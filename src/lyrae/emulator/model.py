"""A trained emulator, and its file. docs/formats.md describes the format."""

import hashlib
import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from lyrae.archive import ArchiveFormat
from lyrae.emulator import screen as guard
from lyrae.emulator.network import aligned, hidden_layers, pack, pack_layer, padded
from lyrae.emulator.trace import SKIP, trace
from lyrae.errors import InputError
from lyrae.parallel import core_count
from lyrae.photometry.bands import BANDS
from lyrae.star import MODES, Star

FORMAT = ArchiveFormat("lyrae emulator", version=1)
SHIPPED = Path(__file__).parents[1] / "data" / "emulator.npz"
# Threads pay for themselves from about this many stars each.
STARS_PER_THREAD = 1000
EVEN_PHASES = np.empty((0, 0))


class Screened(NamedTuple):
    """The guard's results, one row a star. Periods are filled in even where the status is not OK."""

    status: np.ndarray  # codes of `screen`; Emulator.reasons gives their text
    mode: np.ndarray  # index into MODES
    period: np.ndarray  # days
    error: np.ndarray  # rms error in magnitudes of the reference band
    features: np.ndarray


def _in_threads(work: Callable[[slice], Any], count: int) -> list[Any]:
    """Share `count` rows among the cores. The kernels release Python's lock."""
    threads = min(count // STARS_PER_THREAD, core_count())
    if threads < 2:
        return [work(slice(count))]
    with ThreadPoolExecutor(threads) as pool:
        return list(
            pool.map(work, [slice(count * n // threads, count * (n + 1) // threads) for n in range(threads)])
        )


def layers_of(arrays: dict[str, np.ndarray], network: str) -> list[np.ndarray]:
    """A network's hidden layers, each (inputs + 1, outputs) with the bias last."""
    count = sum(name.startswith(f"{network}.layer") for name in arrays)
    return [arrays[f"{network}.layer{index}"] for index in range(count)]


class Emulator:
    """A guard network, and for each mode a network whose heads give each band's curve as a spline."""

    def __init__(
        self, metadata: dict[str, Any], arrays: dict[str, np.ndarray], name: str = "unsaved"
    ) -> None:
        self.metadata, self.arrays, self.name = metadata, arrays, name
        self.series: tuple[str, ...] = tuple(metadata["series"])
        self.bands = tuple(name for name in self.series if name in BANDS)
        self.reference_band: str = metadata["reference_band"]
        self.nodes = int(metadata["nodes"])
        self.defaults: dict[str, float] = metadata["defaults"]
        self.ranges = {name: (low, high) for name in Star._fields for low, high in [metadata["ranges"][name]]}
        self.reasons = np.array(guard.reasons(list(self.ranges.values()), metadata["modes"]), dtype=object)
        self._relu = metadata["activation"] == "relu"
        self._trunks = {
            index: pack(_chained(layers_of(arrays, mode)))
            for index, mode in enumerate(MODES)
            if mode in metadata["modes"]
        }
        self._heads: dict[tuple[int, tuple[str, ...]], tuple[np.ndarray, np.ndarray]] = {}

        weights, widths = pack(_chained(layers_of(arrays, "guard")))
        scaling, laws = (arrays[name].astype(float) for name in ("scaling", "period_laws"))
        if scaling.shape != (2, guard.DRIVING) or laws.shape != (2, guard.DRIVING + 1) or self.nodes < 4:
            raise ValueError("the arrays have the wrong shapes")
        # The slack lets a limit pass after the rounding of unit conversions.
        limits = np.array(list(self.ranges.values()), float) * (1 - 1e-9, 1 + 1e-9)
        head = aligned(pack_layer(arrays["guard.head"], widths[-1]))
        self._guard = limits, scaling, laws, weights, widths, head

    def screen(self, stars: np.ndarray, wanted: np.ndarray) -> Screened:
        """Apply the guard to stars, (stars, fields of Star). `wanted` is int8: mode indices or ANY_MODE."""
        count = len(stars)
        verdicts = np.empty(count, np.int8), np.empty(count, np.int8), np.empty(count), np.empty(count)
        if count < 2 * STARS_PER_THREAD:
            return Screened(*verdicts, guard.screen(stars, wanted, *self._guard, *verdicts))
        wanted = np.broadcast_to(wanted, count).copy()

        def fill(rows: slice) -> np.ndarray:
            return guard.screen(stars[rows], wanted[rows], *self._guard, *(each[rows] for each in verdicts))

        return Screened(*verdicts, np.concatenate(_in_threads(fill, count)))

    def period_anywhere(self, stars: np.ndarray, modes: np.ndarray) -> np.ndarray:
        """Periods that continue as power laws beyond the emulator's ranges, for root searches."""
        inside = np.clip(stars, *np.transpose(list(self.ranges.values())))
        beyond = (guard.raw_features(stars) - guard.raw_features(inside))[:, : guard.DRIVING]
        slopes = self.arrays["period_laws"][modes, : guard.DRIVING] * self.arrays["scaling"][1]
        return self.screen(inside, modes).period * np.exp(np.sum(slopes * beyond, axis=1))

    def head(self, mode: str, name: str) -> np.ndarray:
        """The layer from the last hidden one to one series' spline. The series share a few such layers."""
        return np.tensordot(
            self.arrays[f"{mode}.mix"][self.series.index(name)], self.arrays[f"{mode}.heads"], 1
        )

    def _packed_heads(self, mode: int, names: tuple[str, ...]) -> tuple[np.ndarray, np.ndarray]:
        """The heads for `names`, led by the reference band's, and where each one's curve goes."""
        packed = self._heads.get((mode, names))
        if packed is None:
            order = list(dict.fromkeys([self.reference_band, *names]))
            inputs = self._trunks[mode][1][-1]
            heads = [pack_layer(self.head(MODES[mode], name)[:, : self.nodes], inputs) for name in order]
            slots = [names.index(name) if name in names else SKIP for name in order]
            if len(self._heads) > 64:
                self._heads.clear()
            if heads[0].size != (inputs + 1) * padded(self.nodes):
                raise InputError(f"the emulator {self.name} is damaged")
            packed = self._heads[mode, names] = aligned(np.array(heads)), np.array(slots)
        return packed

    def hidden(self, features: np.ndarray, mode: int) -> np.ndarray:
        """The last hidden layer, which a `head` turns into periodic cubic B-spline coefficients.

        Their node 0 is on the rising branch. Unlike maximum light, that moves smoothly with the parameters.
        """
        return hidden_layers(features, np.arange(len(features)), *self._trunks[mode], self._relu)[
            : len(features)
        ]

    def curves(self, screened: Screened, names: tuple[str, ...], phases: int | np.ndarray) -> np.ndarray:
        """The series `names`, (names, stars, phases), from maximum light. NaN where the status is not OK.

        `phases` is a count of even phases, or finite phases of shape (1 or stars, count).
        """
        count, phases = (phases, EVEN_PHASES) if isinstance(phases, int) else (phases.shape[1], phases)
        curves = np.empty((len(names), len(screened.status), count), np.float32)

        def fill(mode: int, rows: np.ndarray, part: slice = slice(None)) -> None:
            rows = rows[part]
            heads = self._packed_heads(mode, names)
            trace(
                screened.features, rows, *self._trunks[mode], self._relu, *heads, self.nodes, phases, curves
            )

        if len(screened.status) == 1 and screened.status[0] == guard.OK:
            fill(int(screened.mode[0]), np.zeros(1, np.int64))
            return curves
        pulsates = screened.status == guard.OK
        curves[:, ~pulsates] = np.nan
        for mode in self._trunks:
            rows = np.flatnonzero(pulsates & (screened.mode == mode))
            _in_threads(partial(fill, mode, rows), len(rows))
        return curves

    def save(self, path: str | os.PathLike[str]) -> None:
        FORMAT.save(path, self.metadata, self.arrays)


def _chained(layers: Sequence[np.ndarray]) -> Sequence[np.ndarray]:
    """Check that layers fit together, since the kernels that read them do not."""
    inputs = [len(guard.FEATURES), *(layer.shape[1] for layer in layers[:-1])]
    if [len(layer) - 1 for layer in layers] != inputs:
        raise ValueError("the layers do not fit together")
    return layers


def _read(path: Path) -> Emulator:
    with path.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
    name = f"{'shipped' if path == SHIPPED else path.stem} {digest[:12]}"
    with FORMAT.open(path) as (metadata, arrays):
        return Emulator(metadata, arrays, name)


@cache
def _shipped() -> Emulator:
    return _read(SHIPPED)


def load_emulator(source: "str | os.PathLike[str] | Emulator | None" = None) -> Emulator:
    """The emulator in a file that `lyrae train` wrote, or the shipped one."""
    if source is None:
        return _shipped()
    return source if isinstance(source, Emulator) else _read(Path(source))
