"""Other tools on the same inputs. Each function returns the call to time, as those of `calls` do."""

import json
import os
from itertools import pairwise

import numpy as np
from common import DATA

import lyrae
from lyrae.observed import read_stars
from speed import calls

NETWORKS = DATA / "reference" / "paper_networks"
WIDTHS = (6, 64, 128, 128, 1000)
LOWEST, HIGHEST = 1 / 1.2, 1 / 0.2
WALKERS = 32


def paper_weights(band):
    numbers = np.fromfile(NETWORKS / f"tfjs_{band}band" / "group1-shard1of1.bin", "<f4")
    shapes = [shape for inputs, outputs in pairwise(WIDTHS) for shape in ((inputs, outputs), (outputs,))]
    parts = np.split(numbers, np.cumsum([np.prod(shape) for shape in shapes])[:-1])
    return [part.reshape(shape) for part, shape in zip(parts, shapes, strict=True)]


def paper_inputs(path):
    """A call that gives the networks' six scaled inputs. The period among them comes from us, untimed."""
    curve = lyrae.predict(**calls.parameters(path), phases=1)
    names = ("mass", "logl", "teff", "x", "z")
    six = np.column_stack([*(curve.star[name] for name in names), np.log10(curve.period)])
    scaler = json.loads((NETWORKS / "scaler.json").read_text())
    mean, spread = np.array(scaler["mean"]), np.array(scaler["std"])
    return lambda: ((six - mean) / spread).astype(np.float32)


def forward(weights, values):
    for index in range(0, len(weights), 2):
        values = values @ weights[index]
        values += weights[index + 1]
        if index + 2 < len(weights):
            np.maximum(values, 0, out=values)
    return values


def paper_in_numpy(path):
    scaled, networks = paper_inputs(path), [paper_weights(band) for band in "VI"]
    return lambda: [forward(weights, values) for values in [scaled()] for weights in networks]


def keras_network():
    os.environ.setdefault("KERAS_BACKEND", "jax")
    import keras

    hidden = [keras.layers.Dense(width, "relu") for width in WIDTHS[1:-1]]
    return keras.Sequential([keras.Input(WIDTHS[:1]), *hidden, keras.layers.Dense(WIDTHS[-1])])


def paper_in_keras(path):
    """Called directly, which is faster than `predict`."""
    scaled, networks = paper_inputs(path), [keras_network(), keras_network()]
    for network, band in zip(networks, "VI", strict=True):
        network.set_weights(paper_weights(band))
    return lambda: [np.asarray(network(scaled())) for network in networks]


def keras_epochs(grid, epochs):
    inputs, targets = calls.paper_examples(grid)
    network = keras_network()
    network.compile("adam", "mse")
    return lambda: network.fit(inputs, targets, batch_size=32, epochs=int(epochs), verbose=0)


def astropy_read(path):
    """Only the table: no clocks, flags or stars."""
    from astropy.table import Table

    return lambda: Table.read(path)


def split_bands(curve):
    return [(band.time, band.mag, band.magerr) for band in map(curve.select, curve.bands)]


def highest_peak(bands, power_of):
    """One term, at five samples a peak, which is both peers' default, with the bands' powers summed."""
    span = max(time[-1] for time, _, _ in bands) - min(time[0] for time, _, _ in bands)
    count = 1 + round(5 * span * (HIGHEST - LOWEST))
    power = sum(power_of(band, count) for band in bands)
    return 1 / (LOWEST + np.nanargmax(power) * (HIGHEST - LOWEST) / (count - 1))


def nifty_power(band, count):
    import nifty_ls

    return nifty_ls.lombscargle(*band, fmin=LOWEST, fmax=HIGHEST, Nf=count, nthreads=1).power


def astropy_power(band, count):
    from astropy.timeseries import LombScargle

    frequency = np.linspace(LOWEST, HIGHEST, count)
    return LombScargle(*band).power(frequency, method="fast", assume_regular_frequency=True)


def nifty_period(path, power_of=nifty_power):
    stars = [split_bands(curve) for curve in read_stars(path)]
    return lambda: [highest_peak(bands, power_of) for bands in stars]


def astropy_period(path):
    return nifty_period(path, astropy_power)


def astropy_series(path):
    """Only the least-squares coefficients: no outliers, errors or derived parameters."""
    from astropy.timeseries import LombScargle

    stars = [(split_bands(curve), period) for curve, period in calls.with_periods(path)]
    return lambda: [
        LombScargle(*band, nterms=5).model_parameters(1 / period) for bands, period in stars for band in bands
    ]


def emcee_chain(result, steps):
    """A vectorised chain on a fit's own posterior, whose walkers start from it."""
    import emcee

    posterior = result.posterior
    samples = np.unique(np.column_stack([result.samples[name] for name in posterior.names]), axis=0)
    sampler = emcee.EnsembleSampler(WALKERS, posterior.ndim, posterior.log_probability, vectorize=True)
    sampler.random_state = np.random.RandomState(0).get_state()
    sampler.run_mcmc(np.random.default_rng(0).permutation(samples)[:WALKERS], steps)
    return sampler


def emcee_fit(path):
    """Only the steps that are worth as many independent samples as a fit's: no period and no burn-in."""
    from lyrae.inference.fitting import SAMPLES

    result = lyrae.fit(path)
    steps = round(SAMPLES / WALKERS * emcee_chain(result, 8000).get_autocorr_time(tol=0).max())
    return lambda: emcee_chain(result, steps)
