"""The period search against catalogue periods and nifty-ls, then its error bars.

Run `python benchmarks/period.py`. It needs nifty-ls, and takes about a minute on one core.
"""

import time
from collections import Counter

import numpy as np
from common import DATA
from speed.peers import highest_peak, nifty_power, split_bands
from threadpoolctl import threadpool_limits

from lyrae import find_period
from lyrae.observed import Channel, LightCurve, read_stars
from lyrae.tables import read_table

OBSERVATIONS = DATA / "observations"


def catalogue_sets():
    """Each set's light curves, with their catalogue periods."""
    ogle = read_table(OBSERVATIONS / "ogle4_lmc" / "OGLE_LMC_RRLyr_RRab.txt")
    sdss = read_table(OBSERVATIONS / "sdss_s82" / "table2.dat")
    periods = dict(zip(ogle["ID"], ogle["P_1"], strict=True)) | dict(zip(sdss["id"], sdss["P"], strict=True))
    for folder in ("ogle3_lmc/I", "ogle3_lmc/V", "sdss_s82/table1"):
        files = [file for file in sorted((OBSERVATIONS / folder).iterdir()) if file.stem in periods]
        curves = list(read_stars(files))
        yield folder, curves, np.array([periods[curve.id] for curve in curves])


def timed(function, inputs, repeats=2):
    """The results, and the least CPU time for one input in ms."""
    function(inputs[0])
    times = []
    for _ in range(repeats):
        start = time.process_time()
        results = [function(item) for item in inputs]
        times.append(1e3 * (time.process_time() - start) / len(inputs))
    return results, min(times)


def scatter(curve, period):
    """The rms about a plain six-harmonic fit of each band: a judge that shares nothing with the search."""
    squares = 0.0
    for band in map(curve.select, curve.bands):
        angles = 2 * np.pi * np.outer(band.time / period % 1, np.arange(1, 7))
        design = np.column_stack([np.ones(len(band)), np.cos(angles), np.sin(angles)]) / band.magerr[:, None]
        pulls = band.mag / band.magerr - design @ np.linalg.lstsq(design, band.mag / band.magerr)[0]
        squares += np.sum(pulls**2)
    return np.sqrt(squares / len(curve))


def against_catalogues():
    print("set               stars  nifty-ls            lyrae               time ratio")
    for name, curves, truth in catalogue_sets():
        theirs, their_time = timed(
            lambda bands: highest_peak(bands, nifty_power), list(map(split_bands, curves))
        )
        ours, our_time = timed(find_period, curves)
        their_right = np.abs(theirs / truth - 1) < 1e-4
        right = np.abs([result.period for result in ours] / truth - 1) < 1e-4
        print(
            f"{name:17} {len(curves):5}  {their_right.mean():6.1%} {their_time:6.2f} ms    "
            f"{right.mean():6.1%} {our_time:6.2f} ms    {our_time / their_time:.2f}"
        )
        missed = [(ours[i], truth[i]) for i in np.flatnonzero(~right)]
        given = [(found, period) for found, period in missed if np.isfinite(found.period)]
        same_peak = sum(abs(1 / f.period - 1 / period) * np.ptp(f.curve.time) < 2.5 for f, period in given)
        better = [f.status for f, period in given if scatter(f.curve, f.period) < scatter(f.curve, period)]
        print(f"    all:    {dict(Counter(found.status for found in ours))}")
        print(f"    missed: {dict(Counter(found.status for found, _ in missed))}; {same_peak} are no alias")
        print(f"    missed, yet folding the data better than the catalogue's period: {dict(Counter(better))}")


def simulated(random, points, varying=True):
    """An RRab-like star on random nights of four seasons: a skewed wave, and none of the search's shapes."""
    period = random.uniform(0.45, 0.75)
    nights = np.round(365.25 * random.integers(0, 4, points) + random.uniform(0, 200, points))
    days = np.sort(2455000 + nights + random.normal(0, 0.07, points))
    rise, amplitude = random.uniform(0.12, 0.3), random.uniform(0.4, 1.2)
    stage = np.interp(days / period % 1, (0, rise, 1), (0, 1, 2))
    mag = 17 + varying * amplitude / 2 * np.cos(
        np.pi * np.where(stage < 1, stage, 1 + np.abs(stage - 1) ** 0.7)
    )
    mag += random.normal(0, 0.04, points)
    return period, LightCurve(
        "simulated", days, mag, np.full(points, 0.04), np.zeros(points, int), (Channel("V"),)
    )


def error_bars():
    print("\npoints, 500 stars  right   ok  ok but wrong  within 1 sigma  constant, yet ok")
    random = np.random.default_rng(1)
    for points in (15, 30, 300):
        truth, curves = zip(*(simulated(random, points) for _ in range(500)), strict=True)
        results = [find_period(curve) for curve in curves]
        miss = np.abs(np.array([result.period for result in results]) - truth)
        right, ok = miss < 1e-4 * np.array(truth), np.array([result.status == "ok" for result in results])
        within = (miss < [result.period_err for result in results])[right].mean()
        false = sum(
            find_period(simulated(random, points, varying=False)[1]).status == "ok" for _ in range(500)
        )
        print(
            f"{points:16} {right.mean():6.1%} {ok.sum():4} {np.sum(ok & ~right):8} {within:15.0%} {false:12}"
        )


if __name__ == "__main__":
    with threadpool_limits(1):
        against_catalogues()
        error_bars()
