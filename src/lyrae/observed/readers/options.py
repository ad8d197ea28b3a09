"""What a user can say about a source that it does not say itself."""

import math
from dataclasses import dataclass, fields
from typing import Any

from lyrae.errors import InputError
from lyrae.tables.columns import convert


@dataclass(frozen=True)
class ReadOptions:
    """The keyword options of `read` and `read_stars`.

    Attributes
    ----------
    band
        The band of sources that do not name their own.
    survey
        The survey of sources that are not recognised. It prefixes bare `u g r i z y`.
    flux
        True if unnamed values are fluxes, False if they are magnitudes.
    time_offset
        The Julian date of time 0, for sources that do not state it.
    time_column, mag_column, flux_column, error_column, band_column, id_column
        Names of unusual columns. Those of a file with no header are `col1`, `col2`, ...
    ra, dec
        The star's position in degrees, with which times taken on Earth are moved to the Sun.
    visits
        Rubin's Visit table, which holds the times of its ForcedSource table.
    """

    band: str | None = None
    survey: str | None = None
    flux: bool | None = None
    time_offset: float | None = None
    time_column: str | None = None
    mag_column: str | None = None
    flux_column: str | None = None
    error_column: str | None = None
    band_column: str | None = None
    id_column: str | None = None
    ra: float | None = None
    dec: float | None = None
    visits: Any = None

    def __post_init__(self) -> None:
        if (self.ra is None) != (self.dec is None):
            raise InputError("give both ra and dec, or neither")
        if self.mag_column and self.flux_column:
            raise InputError("give mag_column or flux_column, not both")
        for name, unit, limit in (("ra", "deg", 360), ("dec", "deg", 90), ("time_offset", "d", 2.5e6)):
            if (given := getattr(self, name)) is not None:
                try:
                    number = float(getattr(given, "value", given))
                except (TypeError, ValueError):
                    number = math.nan
                number = convert(number, getattr(given, "unit", None), unit, name)
                if not abs(number) <= limit:
                    raise InputError(f"{name} must be a number within {limit:g} {unit} of zero, got {given}")
                object.__setattr__(self, name, number)


OPTION_NAMES = tuple(option.name for option in fields(ReadOptions))
