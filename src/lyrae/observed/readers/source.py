"""One file or table, understood: which star, band and survey each row belongs to, and which to drop."""

from __future__ import annotations

import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from lyrae.errors import InputError
from lyrae.observed.lightcurve import UNKNOWN_BAND, Channel, LightCurve
from lyrae.observed.readers import identity, layouts, measurements, surveys
from lyrae.observed.readers.measurements import Faults, choose
from lyrae.observed.readers.options import ReadOptions
from lyrae.observed.readers.surveys import Survey
from lyrae.tables import find_column, numeric_column, read_table, text_column

if TYPE_CHECKING:
    from astropy.table import Table

MAX_CHANNELS = 200
BAND_FOLDERS = ("U", "B", "V", "R", "I", "J", "H", "Ks")
_OGLE_DAYS = (400, 15_000)  # HJD - 2450000 since OGLE-II began
_KNOWN: dict[str, tuple[str | None, tuple[str, ...]]] = {
    "period": ("d", ()),
    "feh": (None, ("[Fe/H]",)),
    "ebv": (None, ("E(B-V)",)),
    "parallax": ("mas", ("plx",)),
    "teff": ("K", ()),
}


@dataclass
class Source:
    """Arrays with an entry for each row of a table, and the rows of each star."""

    name: str
    time: np.ndarray
    mag: np.ndarray
    magerr: np.ndarray
    channel: np.ndarray
    channels: list[Channel]
    fault: np.ndarray  # 0 for a good row, or else an index of `reasons`
    reasons: list[str]
    known: dict[str, np.ndarray]
    stars: dict[str, np.ndarray | slice]  # under "" if the table does not name its star
    survey: Survey
    dated: bool
    on_earth: bool
    notes: list[str]


def source_name(source: Any) -> str:
    """What to call a star whose table does not name it."""
    if not isinstance(source, str | os.PathLike):
        return source.id if isinstance(source, LightCurve) else "star"
    name = Path(source).name.removesuffix(".gz")
    # The dot of a name such as 085258+2348.0 starts no ending.
    return re.sub(r"(?<=.)\.[A-Za-z]\w*$", "", name)


def load(source: Any, options: ReadOptions) -> Source:
    """Read a path or a table. The errors of a file start with its path."""
    table = read_table(dict(source.to_table()) | source.known if isinstance(source, LightCurve) else source)
    if not isinstance(source, str | os.PathLike):
        return _understand(table, None, options)
    try:
        return _understand(table, Path(source), options)
    except InputError as error:
        raise InputError(f"{source}: {error}") from None


def _understand(table: Table, path: Path | None, options: ReadOptions) -> Source:
    if not len(table):
        raise InputError("the table has no rows")
    notes: list[str] = []
    table, survey = _identify(layouts.unnest(table), path, options, notes)
    if survey.refusal:
        raise InputError(survey.refusal)
    if survey.reshape:
        table = survey.reshape(table, options)

    flagged = [
        (rule.reason, rule.test(table, name))
        for rule in survey.rejects
        if (name := find_column(table, rule.column))
    ]
    faults: Faults = [fault for fault in flagged if fault[0] == surveys.LIMIT]
    times = measurements.read_times(table, survey, options, faults, notes)
    values = measurements.read_magnitudes(table, survey, options, faults)
    channel, channels = _channels(table, survey, path, options, values.calibrated, faults, notes)
    known = _known(table)
    stars = identity.rows_of_stars(table, survey, options, known, channel, faults)
    faults += flagged

    reasons = ["", *dict.fromkeys(reason for reason, _ in faults)]
    fault = np.zeros(len(table), np.int8)
    for reason, rows in reversed(faults):
        fault[rows] = reasons.index(reason)
    return Source(
        source_name(path), times.days, values.mag, values.error, channel, channels, fault, reasons,
        known, stars, survey, times.dated, times.on_earth, notes,
    )  # fmt: skip


def _identify(
    table: Table, path: Path | None, options: ReadOptions, notes: list[str]
) -> tuple[Table, Survey]:
    """The table with named columns, and the survey whose rules apply."""
    named = surveys.survey_named(options.survey) if options.survey else None
    survey = surveys.recognise(table)
    header = table.meta.get("header")
    uploaded = survey is not None and survey.name == "aavso" and header == "comment"
    unnamed = header == "none" or (
        header == "comment" and not measurements.time_column(table, survey or surveys.PLAIN, options)
    )
    if options.time_column or options.mag_column or options.flux_column or not (unnamed or uploaded):
        return table, survey or named or surveys.PLAIN
    if header == "comment" and not uploaded and find_column(table, *surveys.PLAIN.mag, *surveys.PLAIN.flux):
        return table, survey or named or surveys.PLAIN

    table, layout = layouts.name_bare_columns(table, options)
    if layout != "bare":
        return table, surveys.BY_NAME[layout]
    measurements.name_bare_values(table, options)
    if named or options.flux:
        return table, named or surveys.PLAIN
    if path and "OGLE" in path.name.upper():
        return table, surveys.BY_NAME["ogle"]
    if options.flux is None:
        notes.append("there is no header, so the values were taken to be magnitudes")
    time = numeric_column(table, "time", unreadable="blank")
    if options.time_offset is None and not np.any((time < _OGLE_DAYS[0]) | (time > _OGLE_DAYS[1])):
        notes.append("there is no header, so the times were taken to be HJD - 2450000, as OGLE's are")
        return table, surveys.BY_NAME["ogle"] if _band_folder(path) else Survey(
            time=surveys.BY_NAME["ogle"].time
        )
    return table, surveys.PLAIN


def _band_folder(path: Path | None) -> str | None:
    folder = path.absolute().parent.name if path else None
    return folder if folder in BAND_FOLDERS else None


def _channels(
    table: Table,
    survey: Survey,
    path: Path | None,
    options: ReadOptions,
    calibrated: bool,
    faults: Faults,
    notes: list[str],
) -> tuple[np.ndarray, list[Channel]]:
    column = choose(table, options.band_column, *survey.band)
    code, bands = identity.labels(table, column)
    if bands in ([""], [UNKNOWN_BAND]):
        folder = _band_folder(path)
        if folder and options.band not in (None, folder):
            raise InputError(f"the folder says that the band is {folder}, but the option says {options.band}")
        bands = [survey.only_band or options.band or folder or UNKNOWN_BAND]
    elif "" in bands:
        faults.append(("no band", code == bands.index("")))
    bands = [survey.band_names.get(band.removesuffix(".0"), band) for band in bands]
    if options.band and survey.band_names.get(options.band, options.band) not in bands:
        notes.append(f"the band option was not applied to data that name their own ({', '.join(bands[:10])})")

    origin, origins = identity.labels(table, find_column(table, "survey", "srv"))
    standard = np.ones(len(table), bool)
    if find_column(table, "calibrated"):
        standard = ~np.isin(np.strings.lower(text_column(table, "calibrated")), ("false", "0"))
    combined = (origin * len(bands) + code) * 2 + standard
    kinds = np.sort(np.unique_values(combined))
    if len(kinds) > MAX_CHANNELS:
        raise InputError(f"{len(kinds)} bands and surveys are more than the limit of {MAX_CHANNELS}")
    channels = []
    for kind in kinds.tolist():
        band, name = bands[kind // 2 % len(bands)], origins[kind // 2 // len(bands)]
        band = surveys.survey_named(name).band_names.get(band, band)
        trusted = survey.standard_bands is None or band in survey.standard_bands
        channels.append(Channel(band, name or survey.name, calibrated and trusted and bool(kind % 2)))
    return np.searchsorted(kinds, combined).astype(np.int16), channels


def _known(table: Table) -> dict[str, np.ndarray]:
    """The columns that describe the star and not the point."""
    known = {}
    for key, (unit, others) in _KNOWN.items():
        if name := find_column(table, key, *others):
            known[key] = numeric_column(table, name, unit=unit)
            if error_name := find_column(table, f"{name}_err", f"{name}_error", f"e_{name}"):
                known[f"{key}_err"] = numeric_column(table, error_name, unit=unit)
    for values in known.values():
        values[values <= -99] = np.nan
    for key in ("ra", "dec"):
        if name := find_column(table, key, f"obj{key}", f"coord_{key}", f"{key}_deg"):
            known[key] = numeric_column(table, name, unit="deg", unreadable="blank")
        elif isinstance(stated := table.meta.get(f"{key.upper()}_OBJ"), float):
            known[key] = np.broadcast_to(stated, len(table))
    return known
