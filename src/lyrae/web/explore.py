"""The routes that answer at once: the emulator's description, one star, and the instability strip."""

import warnings
from typing import Annotated, Any

import numpy as np
from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import JSONResponse

import lyrae
from lyrae.curve import PHYSICAL, Curve
from lyrae.emulator import screen
from lyrae.emulator.model import Emulator
from lyrae.errors import DomainError, InputError
from lyrae.plots.canvas import band_colour
from lyrae.star import feh_of
from lyrae.web.schemas import ModelCurve, ModelInfo, NoCurve, StarQuery, Strip, StripQuery
from lyrae.web.views import CSV_REPLY, csv_download, curve_view, plain

router = APIRouter(prefix="/api", tags=["at once"])

_STRIP_KEY = {
    "F": "fundamental",
    "E": "either mode",
    "O": "first overtone",
    "U": "no steady cycle",
    "?": "not modelled",
    ".": "does not pulsate",
}
_SCAN_STEP = 10  # K


@router.get("/model")
async def model(request: Request) -> ModelInfo:
    """The emulator's bands, ranges and defaults, and the server's limits."""
    emulator: Emulator = request.app.state.emulator
    z = np.array(emulator.ranges["z"])
    feh = feh_of(z, lyrae.predict(mass=1, logl=1, teff=1, z=z, phases=1, model=emulator).star["y"])
    return ModelInfo(
        version=lyrae.__version__,
        emulator=emulator.name,
        bands=list(emulator.bands),
        colours={band: band_colour(band) for band in emulator.bands},
        ranges=emulator.ranges | {"feh": tuple(feh)},
        defaults=emulator.defaults,
        limits=request.app.state.limits._asdict(),
    )


# One star takes less time than handing it to a thread, so these two routes run on the event loop.
@router.get("/predict", response_model=ModelCurve, responses={422: {"model": NoCurve}})
async def predict(request: Request, star: Annotated[StarQuery, Query()]) -> Any:
    """One star, as `lyrae.predict` gives it. A star with no curve gets 422 and the reason."""
    emulator = request.app.state.emulator
    try:
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", UserWarning)
            curve = _curve(emulator, star)
    except DomainError as error:
        return JSONResponse(_no_curve(emulator, star, str(error)).model_dump(), 422)
    notes = [str(warning.message) for warning in caught if warning.category is UserWarning]
    return curve_view(curve) | {"warnings": notes}


@router.get("/predict.csv", **CSV_REPLY)
async def predict_csv(request: Request, star: Annotated[StarQuery, Query()]) -> Response:
    """The same curves as a table, with the star, its period and the emulator on every row."""
    curve = _curve(request.app.state.emulator, star)
    constants = curve.star | {
        name: getattr(curve, name) for name in ("mode", "period", "model_period", "source")
    }
    repeated = {name: np.full(star.phases, value) for name, value in constants.items()}
    return csv_download(curve.columns() | repeated, "curve.csv")


@router.get("/strip")
def strip(request: Request, envelope: Annotated[StripQuery, Query()]) -> Strip:
    """Which modes have a stable cycle across the HR diagram, for one mass, composition and convection."""
    emulator: Emulator = request.app.state.emulator
    if envelope.mass is None:
        raise InputError("missing mass")
    centres = (np.arange(envelope.cells) + 0.5) / envelope.cells
    teff, logl = (np.interp(centres, (0, 1), emulator.ranges[name]) for name in ("teff", "logl"))
    stars = envelope.model_dump(exclude={"cells"}) | {"teff": teff, "logl": logl[:, None]}
    overtone, fundamental = (_sketch(emulator, stars | {"mode": mode}).status for mode in ("1O", "F"))
    cases = {
        "E": (fundamental == "ok") & (overtone == "ok"),
        "F": fundamental == "ok",
        "O": overtone == "ok",
        "U": fundamental == emulator.reasons[screen.NO_STEADY_CYCLE],
        ".": fundamental == emulator.reasons[screen.STATIC],
    }
    cells = np.select(list(cases.values()), list(cases), "?")
    rows = ["".join(row) for row in cells.tolist()]
    return Strip(teff=emulator.ranges["teff"], logl=emulator.ranges["logl"], rows=rows, key=_STRIP_KEY)


def _curve(emulator: Emulator, star: StarQuery) -> Curve:
    return lyrae.predict(**star.model_dump(), physical=set(PHYSICAL) <= set(emulator.series), model=emulator)


def _sketch(emulator: Emulator, stars: dict[str, Any]) -> Curve:
    """The cheapest prediction that gives each star's status."""
    return lyrae.predict(**stars | {"bands": emulator.reference_band, "phases": 1}, model=emulator)


def _no_curve(emulator: Emulator, query: StarQuery, detail: str) -> NoCurve:
    # As an array of one, the star gets a status in place of an error.
    refused = _sketch(emulator, query.model_dump() | {"mode": [query.mode]})
    star = {name: plain(values[0]) for name, values in refused.star.items()}
    low, high = emulator.ranges["teff"]
    teff = np.arange(low, high + 1, _SCAN_STEP)
    along = {name: star[name] or 0.0 for name in emulator.ranges} | {"teff": teff, "mode": query.mode}
    inside = teff[_sketch(emulator, along).status == "ok"]
    edges = (inside[0], inside[-1]) if len(inside) else None
    return NoCurve(detail=detail, status=refused.status[0], star=star, pulsating_teff=edges)
