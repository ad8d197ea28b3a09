"""The emulator's speed beside the networks of Kumar et al. (2023), for V and I at 1000 phases.

python benchmarks/emulator.py             Keras is timed too if it is installed
python benchmarks/emulator.py training    an epoch of the paper's recipe on 268 models
"""

import importlib.util
import json
import os
import subprocess
import sys
import time
import timeit
from itertools import pairwise

import numpy as np
from common import DATA, ROOT

import lyrae

NETWORKS = DATA / "reference" / "paper_networks"
WIDTHS = (6, 64, 128, 128, 1000)
STAR = {"mass": 0.65, "logl": 1.7, "teff": 6600.0, "z": 0.001}


def paper_weights(band):
    numbers = np.fromfile(NETWORKS / f"tfjs_{band}band" / "group1-shard1of1.bin", "<f4")
    shapes = [shape for inputs, outputs in pairwise(WIDTHS) for shape in ((inputs, outputs), (outputs,))]
    parts = np.split(numbers, np.cumsum([np.prod(shape) for shape in shapes])[:-1])
    return [part.reshape(shape) for part, shape in zip(parts, shapes, strict=True)]


def in_numpy(weights, values):
    for index in range(0, len(weights), 2):
        values = values @ weights[index]
        values += weights[index + 1]
        if index + 2 < len(weights):
            np.maximum(values, 0, out=values)
    return values


def keras_network():
    os.environ.setdefault("KERAS_BACKEND", "jax")
    import keras

    hidden = [keras.layers.Dense(width, "relu") for width in WIDTHS[1:-1]]
    return keras.Sequential([keras.Input(WIDTHS[:1]), *hidden, keras.layers.Dense(WIDTHS[-1])])


def best_time(call, number):
    call()
    return min(timeit.repeat(call, number=number, repeat=7)) / number


def pulsating_stars(count):
    """Only stars with curves, so that the guard saves us no work."""
    random = np.random.default_rng(0)
    ranges = {"mass": (0.5, 0.8), "logl": (1.5, 1.9), "teff": (6300, 7100), "z": (1e-4, 5e-3)}
    stars = {name: random.uniform(*ends, 2 * count) for name, ends in ranges.items()}
    kept = np.flatnonzero(lyrae.predict(**stars, phases=1).status == "ok")[:count]
    return {name: values[kept] for name, values in stars.items()}


def prediction():
    weights = [paper_weights(band) for band in "VI"]
    scaler = json.loads((NETWORKS / "scaler.json").read_text())
    mean, spread = np.array(scaler["mean"]), np.array(scaler["std"])
    networks = []
    if importlib.util.find_spec("keras"):
        networks = [keras_network() for _ in weights]
        for network, values in zip(networks, weights, strict=True):
            network.set_weights(values)

    for count, stars, number in (1, STAR, 2000), (37_800, pulsating_stars(37_800), 1):
        curve = lyrae.predict(**stars)
        star = curve.star
        six = np.column_stack(
            [*(star[name] for name in ("mass", "logl", "teff", "x", "z")), np.log10(curve.period)]
        )

        def scaled(six=six):
            return ((six - mean) / spread).astype(np.float32)

        ours = best_time(lambda stars=stars: lyrae.predict(**stars), number) / count
        plain = (
            best_time(lambda: [in_numpy(each, values) for values in [scaled()] for each in weights], number)
            / count
        )
        print(f"{count} stars, us each: lyrae {1e6 * ours:.2f}, NumPy {1e6 * plain:.2f} ({ours / plain:.2f})")
        if networks:
            direct = best_time(lambda: [np.asarray(network(scaled())) for network in networks], 1) / count
            print(f"    Keras, called directly: {1e6 * direct:.1f} us")

    million = pulsating_stars(1_000_000)
    seconds = best_time(lambda: lyrae.predict(**million, phases=100), 1)
    print(f"a million stars at 100 phases: {seconds:.2f} s")
    command = [
        sys.executable,
        "-m",
        "lyrae",
        "predict",
        *(f"--{name}={value}" for name, value in STAR.items()),
    ]
    seconds = best_time(lambda: subprocess.run(command, capture_output=True, check=True), 1)
    print(f"lyrae predict: {seconds:.2f} s")


def training():
    from lyrae.grid.storage import load_grid
    from lyrae.training import paper
    from lyrae.training.splits import first_models

    inputs, targets = paper.examples(first_models(load_grid(ROOT / "grids/training"), 268), ["I"])
    mean, gain = paper.standardiser(inputs)
    inputs, epochs = (inputs - mean) * gain, 4000
    started = time.perf_counter()
    paper.fit_network(inputs, targets["I"], paper.Architecture(), epochs, seed=0)
    print(f"lyrae: {1000 * (time.perf_counter() - started) / epochs:.2f} ms an epoch, compiling included")
    network = keras_network()
    network.compile("adam", "mse")
    seconds = best_time(lambda: network.fit(inputs, targets["I"], batch_size=32, epochs=20, verbose=0), 1)
    print(f"Keras on {os.environ['KERAS_BACKEND']}: {1000 * seconds / 20:.2f} ms an epoch, after compiling")


if __name__ == "__main__":
    training() if sys.argv[1:] == ["training"] else prediction()
