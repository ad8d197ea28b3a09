"""What every figure shares: how it is made, coloured and saved."""

import os
from pathlib import Path

from matplotlib import pyplot as plt
from matplotlib.figure import Figure

from lyrae.files import replacing

_COLOURS = {
    "U": "#7b3294", "B": "#0072b2", "V": "#009e73", "R": "#d55e00", "I": "#a50f15",
    "J": "#b8860b", "H": "#8c564b", "Ks": "#4d4d4d", "G": "#3a9d23", "BP": "#56b4e9", "RP": "#e6550d",
    "Kp": "#e69f00", "TESS": "#cc79a7",
    "u": "#9467bd", "g": "#17a2b8", "r": "#e4572e", "i": "#b5446e", "z": "#7f6000", "y": "#555555",
}  # fmt: skip


def band_colour(band: str) -> str:
    """The colour of a band, the same in every figure."""
    return _COLOURS.get(band.rpartition("_")[2], "#333333")


def new_figure(width: float, height: float) -> Figure:
    """An empty figure, sized in inches, that `plt.show()` and notebooks display."""
    return plt.figure(figsize=(width, height), layout="constrained")


def save(figure: Figure, path: str | os.PathLike[str]) -> None:
    """Write a figure in the format of the path's ending, and close it."""
    try:
        with replacing(path) as scratch:
            figure.savefig(scratch, format=Path(path).suffix[1:], dpi=130)
    finally:
        plt.close(figure)
