"""Fits of the field stars against Gaia DR3, spectra and dust maps. No fit is given a parallax.

python benchmarks/fit_field.py
"""

import numpy as np
from astropy.stats import mad_std
from calibrators import load_calibrators
from common import ROOT
from scipy.stats import linregress

import lyrae
from lyrae.inference import load_calibration
from lyrae.photometry.extinction import extinction_ratio
from lyrae.plots.canvas import new_figure, save

CASES = {
    "V I, with [Fe/H] and E(B-V)": ("V,I", True, True),
    "V I, with neither": ("V,I", False, False),
    "V, with both": ("V", True, True),
    "B V, with both": ("B,V", True, True),
    "B V, with neither": ("B,V", False, False),
}


def fit_all(stars, bands, with_feh, with_ebv):
    known = [{"feh": s.feh if with_feh else None, "ebv": s.ebv if with_ebv else None} for s in stars]
    return [lyrae.fit(s.curve, s.period, bands=bands, **own) for s, own in zip(stars, known, strict=True)]


def describe(values):
    centre = f"mean {np.mean(values):+.3f}, median {np.median(values):+.3f}"
    return f"{centre}, scatter {np.std(values, ddof=1):.3f} (robust {mad_std(values):.3f})"


def column(items, name):
    return np.array([getattr(item, name) for item in items])


def report(stars, fits, free):
    """Print the offsets from Gaia with the zero point taken out again, and return them."""
    miss = column(fits, "distance_modulus") + column(fits, "zero_point") - column(stars, "modulus")
    held_out = ~column(stars, "choosing")
    print(f"  modulus - Gaia, no zero point: {describe(miss)}\n    held-out half: {describe(miss[held_out])}")
    print(f"    status ok: {describe(miss[column(fits, 'status') == 'ok'])}")
    # Each star is corrected by the zero point of the others.
    crossed = miss - (miss.sum() - miss) / (len(miss) - 1)
    pulls = crossed / np.hypot(column(fits, "distance_modulus_err"), column(stars, "modulus_err"))
    print(f"    left out: rms {np.sqrt(np.mean(crossed**2)):.3f}, rms pull {np.sqrt(np.mean(pulls**2)):.2f}")
    for label, across in (("[Fe/H]", column(stars, "feh")), ("log P", np.log10(column(stars, "period")))):
        line = linregress(across, miss)
        print(f"    slope against {label}: {line.slope:+.3f} +- {line.stderr:.3f}")
    for name in ("feh", "ebv") if free else ():
        change = (column(fits, name) - column(stars, name))[held_out]
        print(
            f"  {name} - listed, held-out half: {describe(change)}; "
            f"error {np.median(column(fits, name + '_err')):.3f}"
        )
    return miss


def blue_excess(stars):
    """Mean B less what a fit to V and I alone predicts."""
    excess = []
    for star, result in zip(stars, fit_all(stars, "V,I", True, True), strict=True):
        sample = {
            name: values[:100]
            for name, values in result.samples.items()
            if name in result.posterior.priors.stellar
        }
        models = lyrae.predict(**sample, mode=result.mode, bands="B,V", phases=64)
        colour = np.mean(models.mean("B") - models.mean("V"))
        seen = lyrae.fourier(star.curve, result.period)
        excess.append(
            seen["B"].mean
            - seen["V"].mean
            - colour
            - result.ebv * (extinction_ratio("B") - extinction_ratio("V"))
        )
    return np.array(excess)


def main():
    everyone = [star for star in load_calibrators() if np.isfinite(star.parallax)]
    print(load_calibration())
    figure = new_figure(9, 3.6)
    panels = figure.subplots(1, 2, sharey=True)
    for mode, label in (("F", "RRab"), ("1O", "RRc")):
        for number, (case, (bands, *known)) in enumerate(CASES.items()):
            stars = [s for s in everyone if s.mode == mode and set(bands.split(",")) <= set(s.curve.bands)]
            if mode == "1O" and number > 1:
                continue
            fits = fit_all(stars, bands, *known)
            print(f"{len(stars)} {label}, {case}: {np.sum(column(fits, 'mode') == mode)} in the right mode")
            print(f"  not ok: {[(fit.id, fit.status) for fit in fits if fit.status != 'ok']}")
            print(
                f"  median rms in V {np.median(column(fits, 'rms_V')):.3f}; "
                f"Gaia's rms error {np.sqrt(np.mean(column(stars, 'modulus_err') ** 2)):.3f}"
            )
            miss = report(stars, fits, not any(known))
            for axes, name in zip(panels, ("feh", "period"), strict=True) if number == 0 else ():
                axes.errorbar(
                    column(stars, name),
                    miss,
                    column(stars, "modulus_err"),
                    fmt="o",
                    ms=4,
                    lw=0.7,
                    label=label,
                )
    print(
        "RRab, B - V less the prediction from V and I:",
        describe(blue_excess([s for s in everyone if s.mode == "F"])),
    )
    for axes, label in zip(panels, ("[Fe/H]", "period (d)"), strict=True):
        axes.axhline(0, color="k", lw=0.6)
        axes.set_xlabel(label)
    panels[0].set_ylabel("modulus - Gaia, with no zero point")
    panels[1].legend()
    save(figure, ROOT / "docs" / "figures" / "fit_gaia.png")


if __name__ == "__main__":
    main()
