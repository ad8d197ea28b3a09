"""RR Lyrae light curves from stellar parameters, and stellar parameters from light curves."""

from importlib import import_module
from typing import Any

from lyrae.errors import DomainError, InputError

__version__ = "0.1.0"

# Loaded on first use, so that a prediction does not wait for libraries it does not need.
_HOMES = {
    "predict": "lyrae.prediction",
    "simulate": "lyrae.simulation",
    "Curve": "lyrae.curve",
    "load_emulator": "lyrae.emulator.model",
    "read": "lyrae.observed",
    "find_period": "lyrae.observed",
    "fourier": "lyrae.observed",
    "fit": "lyrae.inference",
    "distance": "lyrae.inference",
}

__all__ = ["DomainError", "InputError"]
__all__ += _HOMES


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'lyrae' has no attribute {name!r}")
    globals()[name] = getattr(import_module(_HOMES[name]), name)
    return globals()[name]


def __dir__() -> list[str]:
    return __all__
