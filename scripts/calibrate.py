"""Measure the shipped emulator's errors on field stars, and write src/lyrae/data/calibration.json.

    python scripts/calibrate.py

Run it whenever the emulator changes. It needs the third-party data (LYRAE_DATA). The model errors come from
the choosing half of the stars, without their parallaxes. Only the zero point and the grey error use those.
"""

import json
import sys
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np
from scipy.optimize import minimize, minimize_scalar
from scipy.special import softmax
from tqdm import tqdm

import lyrae
from lyrae.files import replacing
from lyrae.inference import Calibration
from lyrae.inference.calibration import SHIPPED
from lyrae.inference.harmonics import ORDER, TERMS
from lyrae.inference.priors import measurements
from lyrae.star import MODES

sys.path.insert(0, str(Path(__file__).parents[1] / "benchmarks"))
from calibrators import PARALLAX_OFFSET_ERROR, load_calibrators

ROUNDS = 4
MIMICRY = (0.0, 0.25, 0.5, 0.75, 1.0, 1.5)
START = Calibration(
    emulator=lyrae.load_emulator().name,
    shape={mode: [0.05 / k for k in range(1, ORDER + 1)] for mode in MODES},
    mimicry={mode: [0.0, 0.0] for mode in MODES},
    coherence=3.0,
    band_error=0.015,
    grey_error=0.0,
    zero_point=dict.fromkeys(MODES, 0.0),
    zero_point_err=dict.fromkeys(MODES, 0.0),
    band_offsets={},
    feh_error=0.0,
)


def fit(star, calibration, **options):
    return lyrae.fit(star.curve, star.period, mode=star.mode, calibration=calibration, **options)


def error_moments(result):
    """The posterior mean of (model error) x (model error), shaped (channels, TERMS, channels, TERMS)."""
    posterior = result.posterior
    errors = posterior.likelihood.model_error(posterior.apparent(result.samples))
    errors = errors.reshape(len(errors), -1)
    moments = errors.T @ errors / len(errors) + posterior.likelihood.uncertainty()
    return moments.reshape((len(posterior.bands), TERMS) * 2)


def improve_errors(stars, calibration):
    """One round of expectation-maximisation for the shape error, its coherence and the band error."""
    results = [fit(star, calibration, feh=star.feh, ebv=star.ebv) for star in stars]
    moments = [error_moments(result) for result in results]

    def blocks(trial, result):
        """The covariance of the channels' means, and that of one term of unit size."""
        unit = replace(trial, shape=dict.fromkeys(MODES, [1.0] * ORDER))
        covariance = unit.covariance(
            result.curve.channels, result.posterior.amplitudes, result.posterior.mode
        )
        return covariance[::TERMS, ::TERMS], covariance[1::TERMS, 1::TERMS]

    def best_shape(coherence):
        """Twice minus the log-likelihood of the errors, with the spectra that minimise it."""
        cost, shape = 0.0, {}
        for mode in MODES:
            power, count = np.zeros(TERMS), 0
            for result, moment in zip(results, moments, strict=True):
                if result.mode == mode:
                    alike = blocks(replace(calibration, coherence=coherence), result)[1]
                    power += np.einsum("ab,akbk->k", np.linalg.inv(alike), moment)
                    count += len(alike)
                    cost += 2 * ORDER * np.linalg.slogdet(alike)[1]
            variance = power[1:].reshape(ORDER, 2).mean(axis=1) / count
            cost += 2 * count * np.log(variance).sum()
            shape[mode] = np.sqrt(variance).round(5).tolist()
        return cost, shape

    def level_cost(error):
        levels = [blocks(replace(calibration, band_error=error), result)[0] for result in results]
        return sum(
            np.linalg.slogdet(level)[1] + np.trace(np.linalg.solve(level, moment[:, 0, :, 0]))
            for level, moment in zip(levels, moments, strict=True)
        )

    coherence = round(
        minimize_scalar(lambda x: best_shape(x)[0], bounds=(0.2, 50), options={"xatol": 0.1}).x, 2
    )
    band_error = round(minimize_scalar(level_cost, bounds=(0, 0.1), options={"xatol": 3e-4}).x, 4)
    return replace(calibration, shape=best_shape(coherence)[1], coherence=coherence, band_error=band_error)


def surprise(stars, calibration, name):
    """How badly the light curves predict the listed `name`, given the other, and by how much they miss."""
    other = "ebv" if name == "feh" else "feh"
    fits = [fit(star, calibration, bands="V,I", **{other: getattr(star, other)}) for star in stars]
    listed = [measurements({name: getattr(star, name)}, {})[name] for star in stars]
    miss = np.array([result.row[name] - given.mean for result, given in zip(fits, listed, strict=True)])
    variance = np.array([r.row[f"{name}_err"] ** 2 + g.sigma**2 for r, g in zip(fits, listed, strict=True)])
    return np.sum(miss**2 / variance + np.log(variance)), miss


def choose_mimicry(stars, calibration):
    """The two shares with which the light curves best predict the dust maps, and then the spectra."""
    mimicry, biases = {}, []
    for mode in MODES:
        own, shares = [star for star in stars if star.mode == mode], [0.5, 0.5]
        for index, name in enumerate(("ebv", "feh")):
            trials = []
            for shares[index] in tqdm(MIMICRY, f"mimicry {mode} {name}", leave=False):
                trials.append(surprise(own, replace(calibration, mimicry=dict.fromkeys(MODES, shares)), name))
            # So few stars leave the best share noisy, and its posterior mean is steadier.
            chance = softmax([-cost / 2 for cost, _ in trials]) * np.gradient(MIMICRY)
            shares[index] = round(float(np.average(MIMICRY, weights=chance)), 2)
            miss = np.average([miss for _, miss in trials], axis=0, weights=chance)
        mimicry[mode] = shares
        biases.append(np.hypot(miss.mean(), miss.std() / np.sqrt(len(miss))))
    return replace(calibration, mimicry=mimicry, feh_error=round(float(max(biases)), 3))


def set_blue_offset(stars, calibration):
    """The offset in B that puts fits to B and V on the zero point that the parallaxes gave to V and I."""
    stars = [star for star in stars if star.mode == "F"]

    def mean_modulus(bands, offset):
        trial = replace(calibration, band_offsets={"B": offset})
        return np.mean(
            [fit(star, trial, bands=bands, feh=star.feh, ebv=star.ebv).distance_modulus for star in stars]
        )

    low, high, wanted = mean_modulus("B,V", 0.0), mean_modulus("B,V", 0.05), mean_modulus("V,I", 0.0)
    return replace(calibration, band_offsets={"B": round(float(0.05 * (wanted - low) / (high - low)), 4)})


def set_zero_point(stars, calibration):
    """The offset from Gaia for each mode, and the scatter that the fits' and Gaia's errors leave over."""
    stars = [star for star in stars if np.isfinite(star.parallax)]
    fits = [fit(star, calibration, bands="V,I", feh=star.feh, ebv=star.ebv) for star in stars]
    miss = np.array(
        [result.distance_modulus - star.modulus for result, star in zip(fits, stars, strict=True)]
    )
    variance = np.array(
        [r.distance_modulus_err**2 + s.modulus_err**2 for r, s in zip(fits, stars, strict=True)]
    )
    mode = np.array([MODES.index(star.mode) for star in stars])

    def cost(values):
        total = variance + values[-1] ** 2
        return np.sum((miss - values[mode]) ** 2 / total + np.log(total))

    *offsets, grey = minimize(cost, [0.0, 0.0, 0.05], method="Nelder-Mead").x
    weight = 1 / (variance + grey**2)
    shifts = 5 / np.log(10) * PARALLAX_OFFSET_ERROR / np.array([star.parallax for star in stars])
    errors = []
    for index, offset in enumerate(offsets):
        own = mode == index
        chi2 = np.sum((weight * (miss - offset) ** 2)[own]) / (own.sum() - 1)
        of_mean = np.sqrt(max(chi2, 1) / weight[own].sum())
        errors.append(np.hypot(of_mean, np.average(shifts[own], weights=weight[own])))
    return replace(
        calibration,
        zero_point=dict(zip(MODES, np.round(offsets, 4).tolist(), strict=True)),
        zero_point_err=dict(zip(MODES, np.round(errors, 4).tolist(), strict=True)),
        grey_error=round(abs(float(grey)), 4),
    )


def main():
    stars = load_calibrators()
    choosing = [star for star in stars if star.choosing]
    calibration = START
    for _ in tqdm(range(ROUNDS), "model error", leave=False):
        calibration = improve_errors(choosing, calibration)
    calibration = set_blue_offset(stars, set_zero_point(stars, choose_mimicry(choosing, calibration)))
    lines = [f" {json.dumps(name)}: {json.dumps(value)}" for name, value in asdict(calibration).items()]
    with replacing(SHIPPED) as scratch:
        scratch.write_text("{\n" + ",\n".join(lines) + "\n}\n")
    print(SHIPPED.read_text())


if __name__ == "__main__":
    main()
