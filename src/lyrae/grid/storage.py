"""The grid format: a folder with `grid.json` and numbered Parquet parts. docs/formats.md describes it."""

import hashlib
import json
import os
import warnings
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import parquet

from lyrae.errors import InputError
from lyrae.files import replacing
from lyrae.photometry.bands import BANDS
from lyrae.photometry.bolometric import effective_temperature, magnitudes
from lyrae.star import Star, feh_of

FORMAT, VERSION = "lyrae grid", 1
PHASES = 256
STARS_PER_PART = 200

BOLOMETRIC = ("luminosity", "radius", "velocity")
# Curves are stored as whole multiples of these, whose differences pack into a few bits.
QUANTA = {"luminosity": 0.005, "radius": 1e-4, "velocity": 0.02} | dict.fromkeys(BANDS, 1e-4)
SCALARS = {
    "star": pa.int32(),
    **dict.fromkeys(Star._fields, pa.float64()),
    "mode": pa.string(),
    "outcome": pa.string(),
    "period": pa.float64(),
    **dict.fromkeys(("linear_period", "growth", "multiplier", "seconds"), pa.float32()),
    "cycles": pa.int16(),
}


@dataclass(frozen=True)
class Grid:
    """Models, one row for each mode of each star. Rows without a cycle have NaN curves."""

    columns: dict[str, np.ndarray]
    curves: dict[str, np.ndarray]  # each (rows, PHASES)
    sources: tuple[dict[str, Any], ...]

    def __len__(self) -> int:
        return len(self.columns["mode"])

    def __getitem__(self, name: str) -> np.ndarray:
        return self.columns[name]

    def select(self, rows: np.ndarray) -> "Grid":
        columns, curves = ({name: part[name][rows] for name in part} for part in (self.columns, self.curves))
        return Grid(columns, curves, self.sources)

    @property
    def stars(self) -> np.ndarray:
        """Each row's star, (rows, fields of Star)."""
        return np.column_stack([self[name] for name in Star._fields])

    def distinct_stars(self) -> tuple[np.ndarray, np.ndarray]:
        """The distinct stars, and each row's index among them."""
        return np.unique(self.stars, axis=0, return_inverse=True)

    def rows(self) -> list[dict[str, Any]]:
        """The models as `write_part` takes them."""
        both = self.columns | self.curves
        return [
            {name: values[row] for name, values in both.items() if np.all(values[row] == values[row])}
            for row in range(len(self))
        ]

    @property
    def available(self) -> tuple[str, ...]:
        """The bands and other quantities that `series` can give."""
        if "luminosity" in self.curves:
            return (*BANDS, "teff", *(name for name in ("radius", "velocity") if name in self.curves))
        return tuple(self.curves)

    def series(self, names: Sequence[str]) -> dict[str, np.ndarray]:
        """Absolute magnitudes or other quantities over the cycle, each (rows, PHASES)."""
        found = dict(self.curves)
        if "luminosity" in found:
            photosphere = found["luminosity"], found["radius"]
            found["teff"] = effective_temperature(*photosphere)
            if bands := [name for name in names if name in BANDS]:
                feh = feh_of(self["z"], self["y"])
                found |= magnitudes(bands, *photosphere, self["mass"][:, None], feh[:, None])
        return {name: found[name] for name in names}


def part_path(folder: Path, number: int) -> Path:
    return folder / f"part-{number:05d}.parquet"


def write_part(path: Path, rows: Sequence[dict[str, Any]], curves: Sequence[str]) -> None:
    """Write rows that hold the SCALARS they know, and the named curves if they have a cycle."""
    columns = {name: pa.array([row.get(name) for row in rows], kind) for name, kind in SCALARS.items()}
    for name in curves:
        counts = [np.rint(row[name] / QUANTA[name]).astype(np.int32) if name in row else None for row in rows]
        columns[name] = pa.array(counts, pa.list_(pa.int32()))
    with replacing(path) as scratch:
        parquet.write_table(
            pa.table(columns),
            scratch,
            compression="zstd",
            compression_level=15,
            use_dictionary=False,
            write_statistics=False,
            store_schema=False,
            column_encoding={f"{name}.list.element": "DELTA_BINARY_PACKED" for name in curves},
        )


def read_part(path: Path) -> Grid:
    try:
        table = parquet.ParquetFile(path).read()
        columns = {name: table[name].to_numpy() for name in SCALARS}
        curves = {}
        for name in (name for name in table.column_names if name in QUANTA):
            lists = table[name].combine_chunks()
            curves[name] = np.full((len(table), PHASES), np.nan)
            has_cycle = lists.is_valid().to_numpy(zero_copy_only=False)
            curves[name][has_cycle] = lists.flatten().to_numpy().reshape(-1, PHASES) * QUANTA[name]
    except (OSError, ValueError, KeyError):
        raise InputError(f"{path} is damaged; delete it, and `lyrae grid` will compute it again") from None
    return Grid(columns, curves, ())


def read_description(folder: Path) -> dict[str, Any]:
    try:
        description = json.loads((folder / "grid.json").read_text("utf-8"))
        kind, version = description["format"], int(description["version"])
    except (OSError, ValueError, KeyError, TypeError):
        kind = None
    if kind != FORMAT:
        raise InputError(f"{folder} is not a lyrae grid: it has no readable grid.json")
    if version > VERSION:
        raise InputError(
            f"{folder} has grid format {version}, and this lyrae reads up to {VERSION}: upgrade it"
        )
    return description


def claim_folder(folder: Path, origin: dict[str, Any], stars: int) -> None:
    """Start a grid of so many stars in `folder`, or check that the one already there has the same origin."""
    description = json.loads(json.dumps({"format": FORMAT, "version": VERSION, **origin}))
    if folder.is_dir() and any(not entry.name.startswith(".") for entry in folder.iterdir()):
        found = read_description(folder)
        if changed := [key for key in description if found.get(key) != description[key]]:
            raise InputError(
                f"{folder} holds a grid made with another {changed[0]}; "
                "repeat the options in its grid.json to resume it, or choose another folder"
            )
    folder.mkdir(parents=True, exist_ok=True)
    with replacing(folder / "grid.json") as scratch:
        scratch.write_text(json.dumps(description | {"stars": stars}, indent=1) + "\n", "utf-8")


def load_grid(folders: str | os.PathLike[str] | Iterable[str | os.PathLike[str]]) -> Grid:
    """Read one grid, or several as one. It holds the curves that they all have."""
    parts, sources = [], []
    for folder in map(Path, [folders] if isinstance(folders, str | os.PathLike) else folders):
        description, digest = read_description(folder), hashlib.sha256()
        paths = sorted(folder.glob("part-*.parquet"))
        if not paths:
            raise InputError(f"{folder} holds no models yet")
        for path in paths:
            digest.update(path.read_bytes())
            parts.append(read_part(path))
        rows = sum(map(len, parts[-len(paths) :]))
        done = sum(len(set(part["star"])) for part in parts[-len(paths) :])
        if done < description.get("stars", 0):
            counts = f"{done:,} of its {description['stars']:,} stars"
            warnings.warn(f"{folder} is unfinished, with {counts}: run its `lyrae grid` again", stacklevel=2)
        sources.append(
            description | {"name": folder.resolve().name, "rows": rows, "sha256": digest.hexdigest()}
        )
    shared = [name for name in parts[0].curves if all(name in part.curves for part in parts)]
    if not shared:
        raise InputError("these grids have no curve in common")
    columns = {name: np.concatenate([part[name] for part in parts]) for name in SCALARS}
    return Grid(
        columns, {name: np.concatenate([p.curves[name] for p in parts]) for name in shared}, tuple(sources)
    )
