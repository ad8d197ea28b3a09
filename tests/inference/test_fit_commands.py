import subprocess
import sys

import numpy as np
import pytest
from astropy.table import Table, vstack
from distributed import LocalCluster

from lyrae.cli import main
from lyrae.inference import fit_many, load_fit, many
from lyrae.tables import read_table

COLUMNS = ("period", "mass", "logl", "teff", "feh", "ebv", "distance_modulus")


@pytest.fixture
def stars(observe, tmp_path):
    """A file of four model stars and a constant one."""
    parts = []
    for seed in range(5):
        table, period = observe(seed=seed, teff=6450.0 + 50 * seed, points=50)
        table["id"], table["period"] = f"=star {seed}", period
        parts.append(table)
    parts[2]["mag"] = 15.0
    vstack(parts).write(tmp_path / "stars.csv")
    return str(tmp_path / "stars.csv")


def test_one_star_gives_every_output(star, tmp_path):
    star[0].write(tmp_path / "a$b$.csv")
    flags = {
        "-o": "f.fits",
        "--plot": "f.png",
        "--corner": "c.png",
        "--save": "f.npz",
        "--samples-output": "s.csv",
    }
    outputs = [word for flag, name in flags.items() for word in (flag, str(tmp_path / name))]
    assert (
        main(["fit", str(tmp_path / "a$b$.csv"), "--feh", "-1.5", "--prior", "mass=0.64,0.01", *outputs]) == 0
    )
    row = read_table(tmp_path / "f.fits")[0]
    assert {"id", "status", "mode", "rms_V", "rms_I", *COLUMNS, *(f"{c}_err" for c in COLUMNS)} <= set(
        row.colnames
    )
    assert row["mass"] == load_fit(tmp_path / "f.npz").mass and row["mass_err"] < 0.012
    assert all((tmp_path / name).stat().st_size > 5000 for name in flags.values())


@pytest.mark.filterwarnings("ignore:.*stars")
@pytest.mark.parametrize("ending", ["csv", "parquet"])
def test_many_stars_go_from_fit_to_distance(stars, tmp_path, ending):
    fits, out = str(tmp_path / f"fits.{ending}"), str(tmp_path / "distance.csv")
    assert main(["fit", stars, "-o", fits]) == 0
    assert list(read_table(fits)["status"]) == ["ok", "ok", "no variability", "ok", "ok"]
    assert read_table(fits)["id"][0] == "=star 0" and not list(tmp_path.glob(".*"))
    for extra in ([], ["--ebv", "0.1", "--feh", "-1.5"]):
        assert main(["distance", fits, "-o", out, "--plot", str(tmp_path / "d.png"), *extra]) == 0
        row = read_table(out)[0]
        assert row["stars"] == 4 and row["distance_modulus"] == pytest.approx(15, abs=0.06)


def test_a_stopped_run_resumes_with_the_same_rows(stars, tmp_path, monkeypatch):
    whole, fit, fitted = fit_many(stars), many.fit, []

    def stopping(curve, **options):
        fitted.append(curve.id)
        if len(fitted) in (4, 10):
            raise KeyboardInterrupt
        return fit(curve, **options)

    monkeypatch.setattr(many, "fit", stopping)
    journal = tmp_path / "journal"
    with pytest.raises(KeyboardInterrupt):
        fit_many(stars, journal=journal)
    journal.write_bytes(journal.read_bytes()[:-20])  # as if the power failed in the third row
    resumed = fit_many(stars, journal=journal)
    assert fitted[4:] == ["=star 2", "=star 3", "=star 4"] and not journal.exists()
    assert np.array_equal(resumed["mass"], whole["mass"], equal_nan=True)
    # Rows that other options made are not reused.
    with pytest.raises(KeyboardInterrupt):
        fit_many(stars, journal=journal)
    assert fit_many(stars, journal=journal, feh=-1.0)["given_feh"][0] == -1


def test_workers_and_dask_give_the_same_rows(stars):
    expected = fit_many(stars)["mass"].data
    assert fit_many(stars, workers=2)["mass"].data == pytest.approx(expected, nan_ok=True)
    with LocalCluster(
        n_workers=1,
        threads_per_worker=1,
        processes=False,
        dashboard_address=None,
        host="127.0.0.1",
        protocol="tcp",
    ) as cluster:
        assert fit_many(stars, dask=cluster.scheduler_address)["mass"].data == pytest.approx(
            expected, nan_ok=True
        )


def test_a_plain_script_may_use_workers_and_its_own_prior(stars, tmp_path):
    script = f"""
from lyrae.inference import Normal, fit_many

class Light(Normal):
    pass

print(fit_many({stars!r}, workers=2, priors={{"mass": Light(0.6, 0.001)}})["mass"][0])
"""
    (tmp_path / "script.py").write_text(script)
    output = subprocess.run([sys.executable, tmp_path / "script.py"], capture_output=True, check=True).stdout
    assert float(output) == pytest.approx(0.6, abs=0.002)


def test_compare_feeds_distance(stars, tmp_path):
    parameters, out = tmp_path / "parameters.csv", str(tmp_path / "table6.csv")
    Table(
        {"id": ["=star 0", "=star 1"], "mass": [0.645] * 2, "logl": [1.69] * 2, "teff": [6450, 6500]}
    ).write(parameters)
    assert main(["compare", str(parameters), stars, "-o", out, "--plot", str(tmp_path / "c.png")]) == 0
    assert main(["distance", out, "-o", str(tmp_path / "d.csv")]) == 0
    assert read_table(tmp_path / "d.csv")["stars"][0] == 2


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["fit", "--feh", "9"], "bad feh"),
        (["fit", "--corner", "c.png"], "one star"),
        (["fit", "--prior", "mass"], "NAME=MEAN,SIGMA"),
        (["fit", "--id", "=star 2"], "no variability"),
        (["distance"], "no column 'distance_modulus'"),
    ],
)
def test_bad_input_exits_with_its_cause(stars, capsys, words, message):
    assert main([words[0], stars, *words[1:]]) == 2
    assert message in capsys.readouterr().err
