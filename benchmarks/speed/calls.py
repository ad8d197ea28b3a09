"""lyrae's Python calls. Each function prepares its input, untimed, and returns the call to time."""

import warnings

import pandas as pd

import lyrae
from lyrae import inference
from lyrae.observed import read_stars

warnings.simplefilter("ignore", UserWarning)


def parameters(path):
    columns = {name: values.to_numpy() for name, values in pd.read_csv(path).drop(columns="id").items()}
    return {name: values.item() if len(values) == 1 else values for name, values in columns.items()}


def predict(path, phases):
    stars, phases = parameters(path), int(phases)
    return lambda: lyrae.predict(**stars, phases=phases)


def simulate(path):
    stars = parameters(path)
    return lambda: lyrae.simulate(**stars)


def read(path):
    return lambda: sum(map(len, read_stars(path)))


def period(path):
    curves = list(read_stars(path))
    return lambda: [lyrae.find_period(curve).period for curve in curves]


def with_periods(path):
    found = ((curve, lyrae.find_period(curve).period) for curve in read_stars(path))
    return [(curve, period) for curve, period in found if period > 0]


def fourier(path):
    stars = with_periods(path)
    return lambda: [lyrae.fourier(curve, period, 5).period for curve, period in stars]


def model_fourier(path):
    curves = lyrae.predict(**parameters(path))
    return lambda: lyrae.fourier(curves)


def fit(path):
    stars = read_stars(path)
    if len(stars) > 1:
        return lambda: inference.fit_many(stars)
    (curve,) = stars
    return lambda: lyrae.fit(curve)


def distance(path):
    table = pd.read_csv(path)
    return lambda: lyrae.distance(table, cluster=True)


def compare(listed, catalogue):
    return lambda: inference.compare(listed, catalogue)


def paper_examples(grid):
    from lyrae.grid.storage import load_grid
    from lyrae.training import paper
    from lyrae.training.splits import first_models

    inputs, targets = paper.examples(first_models(load_grid(grid), 268), ["I"])
    mean, gain = paper.standardiser(inputs)
    return (inputs - mean) * gain, targets["I"]


def paper_epochs(grid, epochs):
    from lyrae.training import paper

    inputs, targets = paper_examples(grid)
    return lambda: paper.fit_network(inputs, targets, paper.Architecture(), int(epochs), seed=0)
