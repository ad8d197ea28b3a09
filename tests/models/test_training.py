import shutil

import numpy as np
import pytest
from astropy.table import Table

import lyrae
from lyrae.grid.storage import load_grid
from lyrae.training.splits import first_models
from lyrae.training.validate import validate

pytest.importorskip("jax")
from lyrae.training import paper
from lyrae.training.learn import forward

STAR = {"mass": 0.65, "logl": 1.7, "teff": 6600, "z": 0.001}


@pytest.fixture(scope="module")
def small(grids, tmp_path_factory):
    """The first 800 stars of the training grid."""
    folder = tmp_path_factory.mktemp("small")
    for path in (grids / "training/grid.json", *sorted((grids / "training").glob("part-*"))[:4]):
        shutil.copy(path, folder)
    return folder


def test_training_learns_and_can_go_on(run, tmp_path, small, grids):
    unseen, errors = load_grid(grids / "validation"), []
    for name, options in {
        "first": ["--steps", 80],
        "more": ["--from", tmp_path / "first.npz"],
    }.items():
        run("train", small, *options, "-o", tmp_path / f"{name}.npz")
        emulator = lyrae.load_emulator(tmp_path / f"{name}.npz")
        errors.append(validate(emulator, unseen, ("V",)).summary["mse"][0])
    assert errors[1] < min(errors[0] / 2, 1e-3)
    assert emulator.metadata["settings"]["from"].startswith("first ")
    assert emulator.metadata["grids"][0]["sha256"] == load_grid(small).sources[0]["sha256"]
    printed = run("validate", small, "--model", tmp_path / "more.npz", "--plot", tmp_path / "v.png")
    assert "these are training errors" in printed.err
    assert "Domain guard" in printed.out


def test_validation_stars_may_not_be_training_stars(run, tmp_path, small, grids):
    words = "train", grids / "training", "--validation", small, "-o", tmp_path / "m.npz"
    assert "800 validation stars are also training stars" in run(*words, status=2).err


def test_an_imported_table_trains_and_is_guarded_by_where_its_models_lie(run, tmp_path):
    def curves(logl, teff):
        return (
            -2.5 * logl[:, None]
            + 4.8
            - (teff[:, None] - 5500) / 2000 * np.cos(2 * np.pi * np.arange(100) / 100)
        )

    random = np.random.default_rng(0)
    logl, teff = random.uniform(1.5, 2, 300), random.uniform(6000, 7000, 300)
    stars = {"mass": 0.5 + 0.6 * (logl - 1.5), "logl": logl, "teff": teff, "z": np.full(300, 0.001)}
    Table(stars | {"period": 0.6 * (6500 / teff) ** 3.4, "I": curves(logl, teff)}).write(
        tmp_path / "m.parquet"
    )
    run("grid", tmp_path / "g", "--import", tmp_path / "m.parquet")
    run("train", tmp_path / "g", "--steps", 600, "-o", tmp_path / "m.npz")
    curve = lyrae.predict(**STAR | {"mass": 0.62}, bands="I", phases=100, model=tmp_path / "m.npz")
    assert curve.mag["I"] == pytest.approx(curves(np.array([1.7]), np.array([6600]))[0], abs=0.01)
    with pytest.raises(lyrae.DomainError, match="outside the grid"):
        lyrae.predict(**STAR | {"mass": 0.78, "logl": 1.52}, bands="I", model=tmp_path / "m.npz")


def test_the_papers_learning_rate_steps():
    rates = paper.stepped_rates(1.0, 11_000)
    assert rates[[0, 999, 1009, 1010, 1100, 2000, 10_999]] == pytest.approx(
        [1, 1, 1, 0.2, 0.04, 0.008, 0.008]
    )


def test_the_papers_recipe_survives_the_emulator_file(run, tmp_path, small, grids):
    options = "--recipe", "paper", "--models", 100, "--steps", 200, "--validation", grids / "validation"
    run("train", small, *options, "-o", tmp_path / "p.npz", "--plot", tmp_path / "p.png")
    inputs, targets = paper.examples(first_models(load_grid(small), 100), ["V"])
    mean, gain = paper.standardiser(inputs)
    layers, losses = paper.fit_network(
        (inputs - mean) * gain, targets["V"], paper.Architecture(), 200, seed=0
    )
    assert [layer.shape for layer in layers] == [(7, 64), (65, 128), (129, 128), (129, 1000)]
    assert losses[-1] < losses[0] / 100

    curve = lyrae.predict(**STAR, model=tmp_path / "p.npz")
    six = [0.65, 1.7, 6600, curve.star["x"], 0.001, np.log10(curve.period)]
    direct = np.asarray(forward(layers, (six - mean) * gain, "relu"))
    assert curve.mag["V"] == pytest.approx(np.roll(direct, -direct.argmin()), abs=0.01)


def test_a_resumed_search_is_the_same_as_an_unbroken_one(run, tmp_path, small):
    def search(study, trials, epochs=5, status=0):
        options = "--models", 30, "--epochs", epochs, "--trials", trials, "--study", tmp_path / study
        return run(
            "tune", small, *options, "-o", tmp_path / "t.csv", "--plot", tmp_path / "t.png", status=status
        )

    search("resumed.db", 1)
    assert search("resumed.db", 3).out == search("whole.db", 3).out
    assert np.all(np.diff(Table.read(tmp_path / "t.csv")["validation_mse"]) > 0)
    assert "choose another --study" in search("whole.db", 4, epochs=6, status=2).err


def test_an_emulator_with_one_mode_says_so(run, grids, tmp_path):
    mine = tmp_path / "mine.npz"
    err = run("train", grids / "validation", "--models", 30, "--steps", 200, "-o", mine).err
    assert "will lack the first overtone" in err
    star = "--mass", 0.65, "--logl", 1.7, "--teff", 6600, "--z", 0.001, "--mode", "1O"
    assert "has only the mode F" in run("predict", *star, "--model", mine, status=2).err
