"""The library's results in the forms that replies take."""

import io
import math
from typing import Any

import numpy as np
from astropy.table import Table
from starlette.responses import Response

from lyrae.curve import Curve
from lyrae.observed import measure_curves
from lyrae.tables.writing import write_csv

CSV_REPLY: dict[str, Any] = {"response_class": Response, "responses": {200: {"content": {"text/csv": {}}}}}
_FOURIER = ("mean", "amplitude", "R21", "phi21", "R31", "phi31", "R41", "phi41", "R51", "phi51", "rise_time")


def plain(value: Any) -> Any:
    """A cell of a table as JSON can hold it. NaN and masked cells are None."""
    if value is np.ma.masked:
        return None
    value = value.item() if isinstance(value, np.generic) else value
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    return value if value is None or isinstance(value, bool | int | str) else str(value)


def rounded(values: Any, decimals: int = 5) -> Any:
    """An array as a list, without the digits that would only lengthen the reply."""
    return None if values is None else np.round(np.asarray(values, float), decimals).tolist()


def csv_download(columns: dict[str, np.ndarray], name: str) -> Response:
    text = io.StringIO()
    write_csv([Table(columns)], text)
    headers = {"Content-Disposition": f'attachment; filename="{name}"'}
    return Response(text.getvalue(), media_type="text/csv", headers=headers)


def curve_view(curve: Curve) -> dict[str, Any]:
    """One model star, in the form of `ModelCurve`."""
    # What `lyrae.fourier` does for a model, but for all bands in one pass.
    measured = measure_curves(np.array(list(curve.mag.values())))
    bands = {
        band: {
            "mag": rounded(mag),
            "error": plain(curve.error.get(band)),
            "fourier": {name: plain(measured[name][index]) for name in _FOURIER},
        }
        for index, (band, mag) in enumerate(curve.mag.items())
    }
    scalars = {name: plain(getattr(curve, name)) for name in ("source", "mode", "period", "model_period")}
    return scalars | {
        "star": curve.star,
        "phase": rounded(curve.phase, 9),
        "bands": bands,
        "radial_velocity": rounded(curve.radial_velocity, 3),
        "radius": rounded(curve.radius),
        "temperature": rounded(curve.temperature, 1),
    }
