"""Models of given parameters beside observed stars: section 5 of Kumar et al. (2023)."""

from __future__ import annotations

import math
import os
import warnings
from typing import TYPE_CHECKING, Any

import numpy as np

from lyrae.emulator.model import Emulator, load_emulator
from lyrae.errors import InputError
from lyrae.files import is_folder
from lyrae.inference import catalogues
from lyrae.inference.calibration import SURVEY_ERROR, load_calibration
from lyrae.inference.catalogues import MAP_RADIUS, MEASURED, Observed, star_key
from lyrae.observed import LightCurve, Stars, measure_curves, read_stars
from lyrae.photometry.extinction import extinction_ratio
from lyrae.prediction import predict
from lyrae.progress import progress
from lyrae.request import STRUCTURE
from lyrae.star import CONVECTION, PRIMORDIAL_HELIUM, composition
from lyrae.tables import find_column, read_table, text_column
from lyrae.tables.columns import list_columns

if TYPE_CHECKING:
    from astropy.table import Table

# W = I - 1.55 (V - I)
WESENHEIT = {"I": 2.55, "V": -1.55}
DRAWS, MOST_DRAWS = 64, 10_000
_PHASES, _MODELS_AT_ONCE = 128, 16_000
_UNCERTAIN = (*STRUCTURE, "z", "feh", "x")


def compare(
    parameters: Any,
    observations: Any,
    *,
    reddening: Any = None,
    map_radius: float = MAP_RADIUS,
    from_period: str | None = None,
    draws: int = DRAWS,
    seed: int = 0,
    model: str | os.PathLike[str] | Emulator | None = None,
) -> Table:
    """A row for each star and band, with observed and predicted means, amplitudes and Fourier terms.

    Parameters
    ----------
    parameters : a table of id, mass, logl and teff, and perhaps z or feh, period, mode and ebv, with errors.
        [Fe/H] gives Z by the paper's rule: no alpha enhancement, and Y = 0.245. Where it is not given
        it comes from phi31.
    observations : an OGLE catalogue, or light curves in any form that `read_stars` takes or returns.
    reddening, map_radius : a map for stars with no ebv of their own, and how far a cell reaches, in arcmin.
    from_period : "mass", "logl" or "teff", to replace that parameter by the one that gives the star's period.
    draws : Monte Carlo draws from the parameters' errors, for each star.
    """
    if from_period not in (None, *STRUCTURE):
        raise InputError(f"from_period must be one of {', '.join(STRUCTURE)}, got {from_period!r}")
    if not (2 <= draws <= MOST_DRAWS and seed >= 0 and map_radius > 0):
        raise InputError(
            f"draws must be from 2 to {MOST_DRAWS:,}, the seed not negative and the radius positive"
        )
    emulator, table = load_emulator(model), read_table(parameters)
    ids, stars, faults, modes = _read_parameters(table, from_period)
    keys = [star_key(name) for name in ids]
    observed = _observe(observations, dict(zip(keys, stars["period"], strict=True)))
    position = {star_key(name): row for row, name in enumerate(observed.ids)}
    mine = np.array([row for row, key in enumerate(keys) if key in position], int)
    if not len(mine):
        raise InputError(f"no star is in both inputs: the parameters' ids are like {str(ids[0])!r}")
    if len(mine) < len(ids):
        warnings.warn(f"{len(ids) - len(mine)} of {len(ids)} stars have no observations", stacklevel=2)
    theirs = np.array([position[keys[row]] for row in mine])
    stars = {name: values[mine] for name, values in stars.items()}
    for name, values in observed.known.items():
        stars[name] = np.where(np.isnan(stars[name]), values[theirs], stars[name])
    seen = {key: values[theirs] for key, values in observed.values.items()}
    if reddening is not None:
        mapped, blank = (
            catalogues.reddening_from_map(reddening, stars["ra"], stars["dec"], map_radius),
            np.isnan(stars["ebv"]),
        )
        stars["ebv"][blank], stars["ebv_err"][blank] = mapped[0][blank], mapped[1][blank]
    _complete_composition(stars, seen)
    stars["mode"] = modes[mine]
    # A row with an unreadable cell gets no model.
    stars["z"][faults[mine] != ""] = np.nan
    predicted = _predict(stars, observed.bands, from_period, draws, np.random.default_rng(seed), emulator)
    status = np.where(faults[mine] != "", faults[mine], predicted.pop("status"))
    status[(faults[mine] == "") & np.isnan(stars["z"])] = "no metallicity"
    if not np.any(status == "ok"):
        raise InputError(f"no star has a model; for {ids[mine[0]]}: {status[0]}")
    statuses = {
        band: np.where(status == "ok", observed.status[band][theirs], status) if observed.status else status
        for band in observed.bands
    }
    result = _rows(ids[mine], stars, seen, predicted, statuses)
    result.meta |= {"emulator": emulator.name, "convention": "sine"}
    return result


def _read_parameters(
    table: Table, left_out: str | None
) -> tuple[np.ndarray, dict[str, Any], np.ndarray, np.ndarray]:
    from lyrae.star_table import read_stars as read_parameters

    names = (*_UNCERTAIN, *(f"{name}_err" for name in _UNCERTAIN), "y", "period", *CONVECTION)
    columns, faults = read_parameters(table, names)
    if not len(table) or set(STRUCTURE) - {left_out, *columns}:
        raise InputError(
            f"the parameters need rows with id, mass, logl and teff; the columns are {list_columns(table)}"
        )
    stars = {name: columns.get(name, np.full(len(table), np.nan)) for name in names}
    modes = text_column(table, "mode") if find_column(table, "mode") else np.full(len(table), "")
    return (
        catalogues.ids_of(table),
        stars | catalogues.place_and_dust(table),
        faults,
        np.where(modes == "", "F", modes),
    )


def _observe(source: Any, periods: dict[str, float]) -> Observed:
    if isinstance(source, list | tuple) and len(source) == 1:
        source = source[0]
    is_table = not (is_folder(source) or isinstance(source, Stars | LightCurve | list | tuple))
    if is_table and (catalogue := catalogues.as_catalogue(read_table(source))):
        return catalogue
    curves = source if isinstance(source, Stars) else read_stars(source, progress=True)
    return catalogues.measure_stars(progress(curves, "measuring"), periods)


def _complete_composition(stars: dict[str, Any], seen: dict[tuple[str, str], np.ndarray]) -> None:
    """Fill in feh, z, x and y, and carry the error of [Fe/H] over to Z."""
    blank = np.full(len(stars["z"]), np.nan)
    guessed = np.isnan(stars["z"]) & np.isnan(stars["feh"])
    shape = catalogues.feh_from_shape(stars["period"], *(seen.get((band, "phi31"), blank) for band in "IV"))
    stars["feh"][guessed], stars["feh_err"][guessed] = shape[guessed], catalogues.PHOTOMETRIC_FEH_ERROR
    helium = np.where(np.isnan(stars["y"]), 1 - stars["x"] - stars["z"], stars["y"])
    stars["y"] = np.where(np.isnan(helium), PRIMORDIAL_HELIUM, helium)
    derived = np.isnan(stars["z"])
    stars["z"][derived] = composition(feh=stars["feh"], y=stars["y"], alpha_fe=0.0)[0][derived]
    stars["z_err"][derived] = (np.log(10) * stars["z"] * stars["feh_err"])[derived]
    stars["x"] = 1 - stars["y"] - stars["z"]


def wrapped(angle: np.ndarray) -> np.ndarray:
    """An angle between -pi and pi."""
    return (angle + np.pi) % (2 * np.pi) - np.pi


def _predict(
    stars: dict[str, Any],
    bands: tuple[str, ...],
    from_period: str | None,
    draws: int,
    rng: np.random.Generator,
    emulator: Emulator,
) -> dict[Any, np.ndarray]:
    """The models' numbers, with the scatter of the draws that pulsate. The first draw is the star itself."""
    count, step, blocks = len(stars["z"]), max(_MODELS_AT_ONCE // draws, 1), []
    for start in progress(range(0, count, step), "predicting", unit_scale=step):
        own = {name: values[start : start + step, None] for name, values in stars.items()}
        noise = rng.standard_normal((4, len(own["z"]), draws + 1)) * (np.arange(draws + 1) > 0)
        given = {n: own[n] + np.nan_to_num(own[f"{n}_err"]) * noise[i] for i, n in enumerate(STRUCTURE)}
        given |= {name: np.nan_to_num(own[name], nan=emulator.defaults[name]) for name in CONVECTION}
        if from_period:
            given |= {from_period: None, "period": own["period"]}
        with np.errstate(all="ignore"):
            z = own["z"] * np.exp(np.nan_to_num(own["z_err"] / own["z"]) * noise[3])
        curve = predict(
            **given, z=z, y=own["y"], mode=own["mode"], bands=bands, phases=_PHASES, model=emulator
        )
        values: dict[tuple[str, str], Any] = {
            (band, name): value for band in bands for name, value in measure_curves(curve.mag[band]).items()
        }
        values = {key: value for key, value in values.items() if key[1] in MEASURED}
        values["", "period"] = curve.model_period
        if from_period:
            values["", from_period] = curve.star[from_period]
        if WESENHEIT.keys() <= set(bands):
            values["", "wesenheit"] = sum(share * values[band, "mean"] for band, share in WESENHEIT.items())
        block: dict[Any, np.ndarray] = {"status": curve.status[:, 0]}
        for (band, name), value in values.items():
            change = value[:, 1:] - value[:, :1]
            change = np.ma.masked_invalid(wrapped(change) if name.startswith("phi") else change)
            block[band, name], block[band, f"{name}_err"] = (
                value[:, 0],
                change.std(axis=1, ddof=1).filled(np.nan),
            )
        blocks.append(block)
    return {key: np.concatenate([block[key] for block in blocks]) for key in blocks[0]}


def _rows(
    ids: np.ndarray,
    stars: dict[str, Any],
    seen: dict[tuple[str, str], np.ndarray],
    predicted: dict[Any, np.ndarray],
    statuses: dict[str, np.ndarray],
) -> Table:
    from astropy.table import Table, vstack

    blank = np.full(len(ids), np.nan)
    common = {n + e: predicted.get(("", n + e), stars[n + e]) for n in STRUCTURE for e in ("", "_err")}
    common |= {name: stars[name] for name in ("feh", "x", "z", "period")}
    common |= {"model_period": predicted["", "period"], "ebv": stars["ebv"]}
    apparent = sum(share * seen.get((band, "mean"), blank) for band, share in WESENHEIT.items())
    measuring = sum(
        np.nan_to_num(s * seen.get((band, "mean_err"), blank)) ** 2 for band, s in WESENHEIT.items()
    )
    # No zero point is applied, since it belongs to the fits' priors. Its size stands for the models' error.
    common_error = np.hypot(
        load_calibration().without_zero_point().zero_point_err["F"],
        SURVEY_ERROR * math.hypot(*WESENHEIT.values()),
    )
    modulus = apparent - predicted.get(("", "wesenheit"), blank)
    for band in WESENHEIT.keys() & statuses.keys():
        modulus[statuses[band] != "ok"] = np.nan
    variance = np.nan_to_num(predicted.get(("", "wesenheit_err"), blank)) ** 2 + measuring + common_error**2
    distances = {"distance_modulus": modulus, "distance_modulus_err": np.sqrt(variance) + 0 * modulus}
    distances["distance_modulus_sys"] = common_error + 0 * modulus
    parts = []
    for band, status in statuses.items():
        columns = {"id": ids, "band": np.full(len(ids), band), "status": status.astype(str), **common}
        for name in MEASURED:
            for side, source in (("obs", seen), ("model", predicted)):
                columns |= {
                    f"{name}_{side}{end}": source.get((band, name + end), blank) for end in ("", "_err")
                }
        extinction, doubt = (extinction_ratio(band) * stars[name] for name in ("ebv", "ebv_err"))
        columns["extinction"], columns["mean_dereddened"] = extinction, columns["mean_obs"] - extinction
        columns["band_modulus"] = columns["mean_dereddened"] - columns["mean_model"]
        errors = np.nan_to_num([columns["mean_obs_err"], columns["mean_model_err"], doubt])
        columns["band_modulus_err"] = np.linalg.norm(errors, axis=0) + 0 * columns["band_modulus"]
        parts.append(Table(columns | distances))
    return vstack(parts)


def differences(table: Table, name: str) -> np.ndarray:
    """Model minus star in one of MEASURED, for the rows of a comparison that are "ok" and have both."""
    change = np.ma.filled(table[f"{name}_model"] - table[f"{name}_obs"], np.nan)[table["status"] == "ok"]
    change = np.asarray(change[np.isfinite(change)])
    return wrapped(change) if name.startswith("phi") else change
