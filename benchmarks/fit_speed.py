"""The fit's CPU time on one core, beside emcee's on the same posterior, and how it grows with the points.

    OMP_NUM_THREADS=1 python benchmarks/fit_speed.py

emcee gets every advantage: it starts from the posterior, its log-probability is vectorised, and only the
steps worth 400 independent samples are timed, with no burn-in.
"""

import time
from dataclasses import replace

import emcee
import numpy as np
from ogle_stars import load_ogle_stars

import lyrae

WALKERS, STEPS, SAMPLES = 32, 8000, 400


def timed(function, *arguments, **options):
    start = time.process_time()
    return function(*arguments, **options), time.process_time() - start


def against_emcee(curve):
    runs = [timed(lyrae.fit, curve, seed=seed) for seed in range(5)]
    ours, posterior = np.median([seconds for _, seconds in runs]), runs[0][0].posterior
    precise = lyrae.fit(curve, samples=5000)
    samples = np.column_stack([precise.samples[name] for name in posterior.names])
    start = np.random.default_rng(0).permutation(np.unique(samples, axis=0))[:WALKERS]
    sampler = emcee.EnsembleSampler(WALKERS, posterior.ndim, posterior.log_probability, vectorize=True)
    sampler.random_state = np.random.RandomState(0).get_state()
    seconds = timed(sampler.run_mcmc, start, STEPS)[1]
    correlation = sampler.get_autocorr_time(tol=0).max()
    theirs = seconds * SAMPLES / (WALKERS * STEPS / correlation)
    plain = emcee.EnsembleSampler(WALKERS, posterior.ndim, posterior.log_probability)
    slower = timed(plain.run_mcmc, start, 100)[1] / 100 / (seconds / STEPS)
    chain = sampler.get_chain(flat=True)
    shift = np.abs(np.median(samples, axis=0) - np.median(chain, axis=0)) / chain.std(axis=0)
    ratio = samples.std(axis=0) / chain.std(axis=0)
    print(
        f"{curve.id}: {ours * 1e3:.0f} ms; emcee {theirs:.2f} s ({theirs / ours:.0f} times), "
        f"{theirs * (1 + 3 * WALKERS / SAMPLES) / ours:.0f} times with burn-in (3 autocorrelation times), "
        f"{theirs * slower:.1f} s not vectorised; autocorrelation {correlation:.0f} steps; medians within "
        f"{shift.max():.2f} sigma, widths {ratio.min():.2f} to {ratio.max():.2f} of emcee's"
    )


def main():
    curves = load_ogle_stars()
    first, seconds = timed(lyrae.fit, curves[0])
    print(f"the first fit of a process: {seconds:.2f} s")
    times = [timed(lyrae.fit, curve)[1] for curve in curves[:40]]
    print(f"40 stars: median {np.median(times) * 1e3:.0f} ms, slowest {max(times) * 1e3:.0f} ms")
    for curve in curves:
        if curve.id.endswith(("00008", "00010", "00082")):
            against_emcee(curve)
    rng = np.random.default_rng(0)
    for count in (100, 10_000, 1_000_000):
        when = np.sort(rng.uniform(2455000, 2455030, count))
        mag, errors = first(when, "I") + 0.02 * rng.standard_normal(count), np.full(count, 0.02)
        dense = replace(
            curves[0].select("I"), time=when, mag=mag, magerr=errors, channel=np.zeros(count, int)
        )
        result, seconds = timed(lyrae.fit, dense, ebv=0.1)
        print(f"{count} points: {seconds:.2f} s; {result.status}; Teff error {result.teff_err:.0f} K")


if __name__ == "__main__":
    main()
