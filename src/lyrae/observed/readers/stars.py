"""`read` for one star and `read_stars` for many."""

import os
import warnings
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any

from lyrae.errors import InputError
from lyrae.files import files_in, is_folder
from lyrae.observed.lightcurve import LightCurve
from lyrae.observed.readers.assemble import assemble
from lyrae.observed.readers.options import ReadOptions
from lyrae.observed.readers.source import Source, load, source_name
from lyrae.progress import progress

_ROWS_KEPT = 4_000_000  # about 100 MB; files past this are read a second time when their turn comes
_ROWS_PER_FILE = 100  # what a source's own objects cost, in rows
_FILES_OPEN = 8


class Stars:
    """The stars of some sources. It has a length, and yields one `LightCurve` at a time.

    A star that cannot be read is yielded too, with its `problem` and no points. Analysing it raises
    that problem as an InputError, so one `try` in the caller's loop covers every kind of bad star.
    """

    def __init__(self, sources: Any, options: ReadOptions, one_star: bool, id: Any, progress: bool) -> None:
        self._sources: list[Any] = [
            source
            for given in (sources if isinstance(sources, list | tuple | Iterator) else [sources])
            for source in (files_in(given) if isinstance(given, str | os.PathLike) else [given])
        ]
        if not self._sources:
            raise InputError("no files or tables were given")
        self._options = options
        self._kept: dict[int, Source | InputError] = {}
        self._reload = lru_cache(_FILES_OPEN)(lambda number: load(self._sources[number], options))
        self._members = self._index(progress)
        if id is not None:
            self._members = {str(id): self._find(str(id))}
        elif one_star:
            members = [member for star in self._members.values() for member in star]
            self._members = {self.ids[0]: members}

    def _index(self, shown: bool) -> dict[str, list[tuple[int, str]]]:
        """For each star, its sources and its id in each. Any file may add to any star, so all are read."""
        ids: list[list[str]] = []
        room = _ROWS_KEPT
        for number, given in enumerate(progress(self._sources, "reading", "file", disable=not shown)):
            try:
                source = load(given, self._options)
            except InputError as error:
                self._kept[number] = InputError(str(error))
                ids.append([""])
                continue
            ids.append(list(source.stars))
            if room > 0:
                self._kept[number] = source
                room -= len(source.time) + _ROWS_PER_FILE

        names = [source_name(given) for given in self._sources]
        ids_by_name = defaultdict(set)
        for name, inside in zip(names, ids, strict=True):
            if inside != [""]:
                ids_by_name[name].update(inside)
        members = defaultdict(list)
        for number, (name, inside) in enumerate(zip(names, ids, strict=True)):
            if not isinstance(self._sources[number], str | os.PathLike | LightCurve) and len(names) > 1:
                name = f"star {number + 1}"
            # A file that names no star is the star of its namesake that does.
            fallback = next(iter(ids_by_name[name])) if len(ids_by_name.get(name, ())) == 1 else name
            for star in inside:
                members[star or fallback].append((number, star))
        return dict(members)

    @property
    def ids(self) -> list[str]:
        """The stars' ids, in order of first appearance."""
        return list(self._members)

    def __len__(self) -> int:
        return len(self._members)

    def __iter__(self) -> Iterator[LightCurve]:
        for name in self._members:
            try:
                yield self[name]
            except InputError as error:
                yield LightCurve(name, problem=str(error))

    def __getitem__(self, name: str) -> LightCurve:
        """One star by its id. Raises InputError if it cannot be read."""
        parts = []
        for number, star in self._find(name):
            source = self._kept.get(number) or self._reload(number)
            if isinstance(source, InputError):
                raise InputError(str(source))
            parts.append((source, source.stars[star]))
        curve = assemble(name, parts, self._options)
        return self._warn_of_namesakes(curve, [source for source, _ in parts])

    def _find(self, name: str) -> list[tuple[int, str]]:
        if name not in self._members:
            unread = [str(source) for source in self._kept.values() if isinstance(source, InputError)]
            raise InputError(
                unread[0] if unread else f"there is no star {name!r}; the ids are {_some(self.ids)}"
            )
        return self._members[name]

    def _warn_of_namesakes(self, curve: LightCurve, sources: list[Source]) -> LightCurve:
        """Folders of different stars often each hold a file such as lightcurve.csv."""
        files = [
            (Path(self._sources[number]).name, tuple(source.channels))
            for (number, star), source in zip(self._members[curve.id], sources, strict=True)
            if not star and isinstance(self._sources[number], str | os.PathLike)
        ]
        if len(set(files)) == len(files):
            return curve
        note = "files with the same name and bands were joined as one star: rename them if they are not"
        return replace(curve, notes=(*curve.notes, note))

    def rival_names(self, name: str) -> list[str]:
        """The different names of a star's files in one band and survey, which suggest different stars."""
        names: dict[Any, dict[str, None]] = defaultdict(dict)
        for number, star in self._members[name]:
            if isinstance(source := self._kept.get(number), Source):
                names[tuple(source.channels)][star or source.name] = None
        return next((list(found) for found in names.values() if len(found) > 1), [])

    def sharing_a_source(self) -> list[str]:
        """The ids of the first source that holds more than one star, if any does."""
        inside = defaultdict(list)
        for star in self._members.values():
            for number, name in star:
                inside[number].append(name)
        return next((names for names in inside.values() if len(names) > 1), [])


def read_stars(
    sources: Any, *, one_star: bool = False, id: Any = None, progress: bool = False, **options: Any
) -> Stars:
    """Read any number of stars from a file, a folder, a table, or a list of them.

    Each source is its own star unless it has an id column. Sources whose ids or file names match are
    joined, `one_star` joins everything, and `id` takes one. Memory does not grow with the number of
    files, but each file is held whole while its stars are read.
    The options are those of `ReadOptions`.
    """
    return Stars(sources, ReadOptions(**options), one_star, id, progress)


def read(source: Any, *, id: Any = None, **options: Any) -> LightCurve:
    """Read one star's light curve.

    Parameters
    ----------
    source : path, astropy Table or TimeSeries, DataFrame or dict of columns, or a list of these
        A list is joined into one star, on one clock.
    id : str, optional
        Which star to take, if a source holds several.
    **options
        `band`, `survey`, `flux`, `time_column` and the others of `ReadOptions`.

    Whatever had to be assumed is given as a warning, and kept in the result's `notes`.
    """
    # A folder's files are seldom all one star's.
    stars = read_stars(source, one_star=not is_folder(source), id=id, **options)
    if several := stars.ids if len(stars) > 1 else stars.sharing_a_source():
        raise InputError(
            f"there are {len(several)} stars ({_some(several)}): choose one with id, "
            "or loop over lyrae.observed.read_stars"
        )
    curve = stars[stars.ids[0]]
    if rivals := stars.rival_names(curve.id):
        note = f"{_some(rivals)} were joined as one star: for many stars, use read_stars or fit_many"
        curve = replace(curve, notes=(*curve.notes, note))
    for note in curve.notes:
        warnings.warn(f"{curve.id}: {note}", stacklevel=2)
    return curve


def as_light_curve(data: Any, **options: Any) -> LightCurve:
    """A light curve that can be analysed, from one or from anything that `read` takes."""
    curve = data if isinstance(data, LightCurve) and not options else read(data, **options)
    if curve.problem:
        raise InputError(curve.problem)
    return curve


def _some(ids: list[str]) -> str:
    return ", ".join(ids[:5]) + (", ..." if len(ids) > 5 else "")
