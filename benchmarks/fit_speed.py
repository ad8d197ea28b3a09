"""The fit's CPU time on one core, beside emcee's on the same posterior.

    OMP_NUM_THREADS=1 python benchmarks/fit_speed.py

emcee gets every advantage: it starts from the posterior, its log-probability is vectorised, and only the
steps worth 400 independent samples are timed, with no burn-in.
"""

import time

import numpy as np
from ogle_stars import load_ogle_stars
from speed.peers import WALKERS, emcee_chain

import lyrae

STEPS, SAMPLES = 8000, 400


def timed(function, *arguments, **options):
    start = time.process_time()
    return function(*arguments, **options), time.process_time() - start


def against_emcee(curve):
    runs = [timed(lyrae.fit, curve, seed=seed) for seed in range(5)]
    ours, posterior = np.median([seconds for _, seconds in runs]), runs[0][0].posterior
    precise = lyrae.fit(curve, samples=5000)
    samples = np.column_stack([precise.samples[name] for name in posterior.names])
    sampler, seconds = timed(emcee_chain, precise, STEPS)
    correlation = sampler.get_autocorr_time(tol=0).max()
    theirs = seconds * SAMPLES / (WALKERS * STEPS / correlation)
    chain = sampler.get_chain(flat=True)
    shift = np.abs(np.median(samples, axis=0) - np.median(chain, axis=0)) / chain.std(axis=0)
    ratio = samples.std(axis=0) / chain.std(axis=0)
    print(
        f"{curve.id}: {ours * 1e3:.0f} ms; emcee {theirs:.2f} s ({theirs / ours:.0f} times), "
        f"{theirs * (1 + 3 * WALKERS / SAMPLES) / ours:.0f} times with burn-in (3 autocorrelation times), "
        f"autocorrelation {correlation:.0f} steps; medians within "
        f"{shift.max():.2f} sigma, widths {ratio.min():.2f} to {ratio.max():.2f} of emcee's"
    )


def main():
    curves = load_ogle_stars()
    lyrae.fit(curves[0])
    times = [timed(lyrae.fit, curve)[1] for curve in curves[:40]]
    print(f"40 stars: median {np.median(times) * 1e3:.0f} ms, slowest {max(times) * 1e3:.0f} ms")
    for curve in curves:
        if curve.id.endswith(("00008", "00010", "00082")):
            against_emcee(curve)


if __name__ == "__main__":
    main()
