"""Do the fits' 68% intervals hold the truth?

    python benchmarks/fit_coverage.py [CACHE.npz]

Stars are drawn from the default prior and computed by the solver. Each is observed at the times, and with
the errors, of an OGLE star, after a draw of the assumed model error is added. CACHE keeps the solver's work.
"""

import sys
from collections import Counter
from dataclasses import replace
from itertools import cycle, islice
from pathlib import Path

import numpy as np
from ogle_stars import load_ogle_stars
from tqdm import tqdm

import lyrae
from lyrae.inference import load_calibration
from lyrae.inference.aligning import shape_spread
from lyrae.inference.harmonics import ORDER, TERMS, even_waves
from lyrae.inference.priors import DUST, LARGEST_EBV, Priors
from lyrae.inference.summary import REPORTED
from lyrae.observed.series.parameters import waves
from lyrae.parallel import ordered_map
from lyrae.photometry.extinction import extinction_ratio
from lyrae.request import PERIOD_ACCURACY
from lyrae.star import MODES

STARS, PHASES, BANDS = 600, 512, ("I", "V")


def prior_draws():
    emulator, rng = lyrae.load_emulator(), np.random.default_rng(1)
    priors, (low, high) = Priors(emulator, {}), np.transpose(list(emulator.ranges.values()))
    while True:
        values, mode = priors.ppf({name: rng.random(1) for name in priors.stellar}), rng.integers(2)
        if np.all((low <= (star := priors.stars(values)[0])) & (star <= high)):
            yield {name: float(value[0]) for name, value in values.items()}, mode


def solve(draw):
    values, mode = draw
    try:
        curve = lyrae.simulate(**values, mode=MODES[mode], bands=BANDS, phases=PHASES)
    except lyrae.DomainError:
        return None
    return values | {"mode": mode, "period": curve.period, "mag": [curve.mag[band] for band in BANDS]}


def solve_stars():
    """Draws from the prior, in either mode, for which the solver finds a stable cycle."""
    rows = list(tqdm(islice(filter(None, ordered_map(solve, prior_draws())), STARS), "solving", STARS))
    return {name: np.array([row[name] for row in rows]) for name in rows[0]}


def observe(star, sampling, rng):
    """The star's light curve, and its true parameters."""
    calibration, mode = load_calibration(), int(star["mode"])
    period = star["period"] * np.exp(PERIOD_ACCURACY * rng.standard_normal())
    truth = star | {"ebv": np.inf, "distance_modulus": rng.uniform(18, 19)}
    while truth["ebv"] > LARGEST_EBV:
        truth["ebv"] = DUST.ppf(rng.random())
    order = [BANDS.index(channel.band) for channel in sampling.channels]
    bands = tuple(BANDS[index] for index in order)
    series = star["mag"] @ even_waves(PHASES)[1:].T * 2 / PHASES
    covariance = calibration.covariance(sampling.channels, np.linalg.norm(series, axis=1)[order], mode)
    spread = shape_spread(lyrae.load_emulator(), mode, round(period, 2), bands)
    covariance += np.tensordot(np.square(calibration.mimicry[MODES[mode]]), spread, 1)
    error = rng.multivariate_normal(np.zeros(len(covariance)), covariance, method="eigh").reshape(-1, TERMS)

    phase = (sampling.time / period + rng.random()) % 1
    brightest = np.arctan2(-series[1, 1], -series[1, 0]) / (2 * np.pi)
    mag = sampling.magerr * rng.standard_normal(len(phase))
    for index, band in enumerate(bands):
        own = sampling.channel == index
        mag[own] += np.interp(phase[own], np.arange(PHASES) / PHASES, star["mag"][order[index]], period=1)
        mag[own] += (
            error[index] @ waves(phase[own] - brightest, ORDER) + extinction_ratio(band) * truth["ebv"]
        )
    mag += truth["distance_modulus"] + calibration.zero_point[MODES[mode]]
    return replace(sampling, mag=mag, known={"period": period}), truth


def main():
    cache = Path(sys.argv[1]) if len(sys.argv) > 1 else None
    stars = dict(np.load(cache)) if cache and cache.exists() else solve_stars()
    if cache:
        np.savez(cache, **stars)
    rng, statuses, pulls, inside, right_mode = np.random.default_rng(2), Counter(), [], [], 0
    for row, sampling in enumerate(tqdm(islice(cycle(load_ogle_stars()[:200]), STARS), "fitting", STARS)):
        curve, truth = observe({name: values[row] for name, values in stars.items()}, sampling, rng)
        try:
            result = lyrae.fit(curve)
        except lyrae.InputError as error:
            statuses[str(error).partition(":")[0]] += 1
            continue
        statuses[result.status] += 1
        right_mode += result.mode == MODES[truth["mode"]]
        pulls.append([(result.row[name] - truth[name]) / result.row[f"{name}_err"] for name in REPORTED])
        inside.append([0.1587 < np.mean(result.samples[name] < truth[name]) < 0.8413 for name in REPORTED])
    print(f"{lyrae.load_emulator().name}; {np.sum(stars['mode'] == 0)} of {STARS} in the fundamental mode")
    print(f"{dict(statuses)}; right mode for {right_mode}. A star with no fit counts as a miss.")
    for name, held, pull in zip(REPORTED, np.sum(inside, axis=0), np.transpose(pulls), strict=True):
        print(f"{name:18} {held / STARS:6.1%}   median pull {np.median(pull):+.2f}")


if __name__ == "__main__":
    main()
