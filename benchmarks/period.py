"""The period search against catalogue periods and nifty-ls, then its error bars and its scaling.

Run `python benchmarks/period.py`. It needs nifty-ls, and takes about a minute on one core.
"""

import os
import resource
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import nifty_ls
import numpy as np
from common import DATA
from threadpoolctl import threadpool_limits

from lyrae import find_period, fourier
from lyrae.observed import Channel, LightCurve, read_stars
from lyrae.tables import read_table, write_table

OBSERVATIONS = DATA / "observations"
LOWEST, HIGHEST = 1 / 1.2, 1 / 0.2


def catalogue_sets():
    """Each set's light curves, with their catalogue periods."""
    ogle = read_table(OBSERVATIONS / "ogle4_lmc" / "OGLE_LMC_RRLyr_RRab.txt")
    sdss = read_table(OBSERVATIONS / "sdss_s82" / "table2.dat")
    periods = dict(zip(ogle["ID"], ogle["P_1"], strict=True)) | dict(zip(sdss["id"], sdss["P"], strict=True))
    for folder in ("ogle3_lmc/I", "ogle3_lmc/V", "sdss_s82/table1"):
        files = [file for file in sorted((OBSERVATIONS / folder).iterdir()) if file.stem in periods]
        curves = list(read_stars(files))
        yield folder, curves, np.array([periods[curve.id] for curve in curves])


def nifty_period(bands):
    """One term, at its default five samples a peak, with the bands' powers summed."""
    span = max(time[-1] for time, _, _ in bands) - min(time[0] for time, _, _ in bands)
    count = 1 + round(5 * span * (HIGHEST - LOWEST))
    power = sum(
        nifty_ls.lombscargle(*band, fmin=LOWEST, fmax=HIGHEST, Nf=count, nthreads=1).power for band in bands
    )
    return 1 / (LOWEST + np.nanargmax(power) * (HIGHEST - LOWEST) / (count - 1))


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
        split = [[(b.time, b.mag, b.magerr) for b in map(curve.select, curve.bands)] for curve in curves]
        theirs, their_time = timed(nifty_period, split)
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


def simulated(random, points, name="simulated", varying=True):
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
    return period, LightCurve(name, days, mag, np.full(points, 0.04), np.zeros(points, int), (Channel("V"),))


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


def command(*words):
    """The CPU time of one run of the command, in seconds."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run([sys.executable, "-m", "lyrae", *map(str, words)], check=True, capture_output=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def scaling(folder):
    print("\nstars x points    find_period  fourier  lyrae period  (CPU seconds; the command reads CSV)")
    random = np.random.default_rng(2)
    for stars, points in ((1, 100), (1, 100_000), (1, 1_000_000), (1000, 100), (10_000, 100)):
        pairs = [simulated(random, points, f"star{i}") for i in range(stars)]
        columns = {
            name: np.concatenate([getattr(c, name) for _, c in pairs]) for name in ("time", "mag", "magerr")
        }
        write_table(
            read_table({"id": np.repeat([c.id for _, c in pairs], points), **columns}), folder / "stars.csv"
        )
        _, search = timed(lambda pair: find_period(pair[1]), pairs[:1000], repeats=1)
        _, series = timed(lambda pair: fourier(pair[1], pair[0]), pairs[:1000], repeats=1)
        whole = command("period", folder / "stars.csv")
        in_python = f"{search * stars / 1e3:11.4f} {series * stars / 1e3:8.4f}" if stars <= 1000 else " " * 20
        print(f"{stars:6} x {points:<9}{in_python} {whole:13.1f}")


if __name__ == "__main__":
    os.environ["OMP_NUM_THREADS"] = "1"  # for the commands that this starts
    with threadpool_limits(1), tempfile.TemporaryDirectory() as scratch:
        against_catalogues()
        error_bars()
        scaling(Path(scratch))
