"""The library's results as plain values for JSON."""

import math
from typing import Any

import numpy as np

import lyrae
from lyrae.curve import Curve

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


def curve_view(curve: Curve) -> dict[str, Any]:
    """One model star, in the form of `ModelCurve`."""
    series = lyrae.fourier(curve)
    bands = {
        band: {
            "mag": rounded(mag),
            "error": plain(curve.error.get(band)),
            "fourier": {name: plain(getattr(series[band], name)) for name in _FOURIER},
        }
        for band, mag in curve.mag.items()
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
