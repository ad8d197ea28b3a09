"""The bands that models are given in."""

from collections.abc import Iterable, Sequence

from lyrae.errors import InputError

VEGA_BANDS = ("U", "B", "V", "R", "I", "J", "H", "Ks", "G", "BP", "RP", "TESS")
AB_BANDS = (
    "Kp",
    *(f"sdss_{letter}" for letter in "ugriz"),
    *(f"ps1_{letter}" for letter in "grizy"),
    *(f"ztf_{letter}" for letter in "gri"),
    *(f"lsst_{letter}" for letter in "ugrizy"),
    "asassn_g",
)
BANDS = VEGA_BANDS + AB_BANDS


def band_names(bands: str | Iterable[str], known: Sequence[str] = BANDS) -> tuple[str, ...]:
    """Checked band names, from a sequence or from text such as "V,I". Case matters: I is not i."""
    names = [name.strip() for name in bands.split(",")] if isinstance(bands, str) else list(bands)
    if not names:
        raise InputError("name at least one band")
    for name in names:
        if name not in known:
            surveys = [band for band in known if band.endswith(f"_{name}")]
            advice = (
                f"say which you mean: {', '.join(surveys)}" if surveys else f"choose from {' '.join(known)}"
            )
            raise InputError(f"unknown band {name!r}; {advice}")
    return tuple(dict.fromkeys(names))
