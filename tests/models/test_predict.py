import io
import json
import subprocess
import sys

import numpy as np
import pytest
from astropy import units
from astropy.table import Table
from scipy.interpolate import BSpline

import lyrae
from lyrae.emulator.model import SHIPPED, layers_of
from lyrae.grid.storage import load_grid
from lyrae.photometry.bands import BANDS
from lyrae.training.validate import validate

STAR = {"mass": 0.65, "logl": 1.7, "teff": 6600, "z": 0.001}
OPTIONS = [word for name, value in STAR.items() for word in (f"--{name}", value)]


@pytest.mark.parametrize("changes", [{}, {"teff": 7150, "logl": 1.65, "mode": "1O"}])
def test_the_emulator_gives_what_the_solver_gives(changes):
    exact = lyrae.simulate(**STAR | changes, bands=BANDS, physical=True)
    # Where maximum light falls has a test of its own.
    shifts = [exact.phase + shift for shift in np.linspace(-0.03, 0.03, 61)]
    best = min(
        shifts, key=lambda at: np.std(lyrae.predict(**STAR | changes, phases=at).mag["V"] - exact.mag["V"])
    )
    fast = lyrae.predict(**STAR | changes, bands=BANDS, physical=True, phases=best)
    assert fast.mode == exact.mode
    assert fast.period == pytest.approx(exact.period, rel=1e-3)
    for band in BANDS:
        assert np.sqrt(np.mean((fast.mag[band] - exact.mag[band]) ** 2)) < 0.015, band
    for name in "radial_velocity", "radius", "temperature":
        assert np.abs(getattr(fast, name) - getattr(exact, name)).mean() < 0.01 * np.ptp(getattr(exact, name))


@pytest.fixture(scope="module")
def result(grids):
    return validate(lyrae.load_emulator(), load_grid(grids / "test"), ("V", "I"))


@pytest.mark.xfail(strict=True, reason="the solver's ripples move broad maxima: see docs/accuracy.md")
def test_maximum_light_is_placed_to_half_a_per_cent_for_nine_stars_in_ten(result):
    assert result.summary["small_shift"][0] >= 0.9


def test_the_shipped_emulator_on_the_test_grid(result):
    v, i = result.summary[:2]
    assert v["models"] >= 400
    assert v["mse"] <= 2.6e-5
    assert i["mse"] <= 2.3e-5
    assert v["period_rms"] < 1e-3
    assert 0.6 < v["within_error"] < 0.8
    assert min(result.guard[result.guard["asked"] == "any mode"]["right"][:2]) >= 0.97


@pytest.mark.parametrize("count", [1, 7, 128, 1000, 5003])
def test_the_fast_kernels_match_plain_numpy_and_scipy(count):
    emulator, curve = lyrae.load_emulator(), lyrae.predict(**STAR, bands="I", phases=count)
    values = emulator.screen(curve.parameters[None], np.zeros(1, np.int8)).features[0]
    for layer in layers_of(emulator.arrays, "F"):
        values = np.append(values, 1) @ layer
        values = values * (1 + values / np.sqrt(1 + values**2)) / 2
    nodes, spline = emulator.nodes, {}
    for band in "VI":
        coefficients = np.append(values, 1) @ emulator.head("F", band)
        wrapped = coefficients[np.arange(-1, nodes + 2) % nodes]
        spline[band] = BSpline(np.arange(-3, nodes + 4) / nodes, wrapped, 3, extrapolate="periodic")
    fine = np.arange(200_000) / 200_000
    expected = spline["I"](fine[spline["V"](fine).argmin()] + curve.phase)
    assert curve.mag["I"] == pytest.approx(expected, abs=2e-4)
    assert lyrae.predict(**STAR, bands="I", phases=curve.phase - 3).mag["I"] == pytest.approx(
        expected, abs=2e-4
    )


def test_arrays_broadcast_and_agree_with_single_stars():
    teff, logl = np.linspace(5000, 7600, 2500), np.array([[1.6], [1.7], [1.8]])
    curves = lyrae.predict(**STAR | {"teff": teff, "logl": logl}, phases=64)
    assert curves.mag["V"].shape == (3, 2500, 64)
    assert {"ok", "does not pulsate", "teff is not within 5200 to 7700"} <= set(curves.status.flat)
    assert np.array_equal(np.isfinite(curves.mag["V"]).all(axis=-1), curves.status == "ok")
    assert np.array_equal(np.isfinite(curves.period), curves.status == "ok")
    for mode in "F", "1O":
        row, column = np.argwhere(curves.mode == mode)[-7]
        one = lyrae.predict(**STAR | {"teff": teff[column], "logl": logl[row, 0]}, phases=64)
        assert one.mag["I"] == pytest.approx(curves.mag["I"][row, column], abs=1e-5)
        assert one.error["I"] == pytest.approx(curves.error["I"][row, column])
    assert len(curves.to_table()) == 7500
    assert lyrae.predict(**STAR | {"teff": []}).mag["V"].shape == (0, 1000)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"teff": 9000}, "teff = 9000 is outside the emulator's range, 5200 to 7700"),
        ({"logl": 50}, r"log10\(L / Lsun\), so perhaps you mean 1.699"),
        ({"logl": 1.5, "teff": 5500}, "does not pulsate"),
        ({"z": -1.5}, "goes in feh"),
        ({"mass": np.nan}, "mass is missing"),
        ({"mode": "1O", "teff": 6400}, "fundamental mode only"),
        ({"turbulent_pressure": 1}, "`simulate` takes other values"),
        ({"teff": None, "period": 3}, "for this period, teff"),
    ],
)
def test_a_star_without_a_curve_gets_the_reason(changes, message):
    with pytest.raises(lyrae.DomainError, match=message):
        lyrae.predict(**STAR | changes)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"feh": -1}, "not both"),
        ({"mass": None}, "missing mass"),
        ({"mass": "heavy"}, "mass must be a number"),
        ({"teff": 6600 * units.m}, "in K"),
        ({"mass": [0.6, 0.7], "teff": [6500] * 3}, "do not broadcast"),
        ({"bands": "g"}, "say which"),
        ({"mode": "2O"}, "unknown mode"),
        ({"phases": 0}, "1 to"),
        ({"phases": 10**12}, "1 to"),
        ({"phases": [0, np.nan]}, "finite"),
        ({"period": -1}, "positive"),
        ({"feh_err": 0.1}, "needs feh"),
    ],
)
def test_bad_arguments_are_named(changes, message):
    with pytest.raises(lyrae.InputError, match=message):
        lyrae.predict(**STAR | changes)


def test_masked_values_are_not_read():
    curves = lyrae.predict(**STAR | {"teff": np.ma.array([6600, 6600], mask=[False, True])})
    assert (curves.status == "ok").tolist() == [True, False]


@pytest.mark.parametrize("missing", ["mass", "logl", "teff"])
def test_a_period_fixes_the_missing_parameter(missing):
    period = lyrae.predict(**STAR).period
    curve = lyrae.predict(**STAR | {missing: None}, period=period * 24 * units.hour)
    assert curve.star[missing] == pytest.approx(STAR[missing], rel=1e-5)


def test_a_short_period_chooses_the_overtone():
    assert lyrae.predict(mass=0.65, logl=1.66, period=0.31, z=0.001).mode == "1O"


def test_six_inputs_keep_both_periods_and_warn_only_beyond_the_errors():
    own = lyrae.predict(**STAR).period
    with pytest.warns(UserWarning, match="these parameters give"):
        curve = lyrae.predict(**STAR, period=1.08 * own)
    assert (curve.period, curve.model_period) == (1.08 * own, own)
    lyrae.predict(**STAR, period=1.08 * own, teff_err=100)


def test_times_fold_on_the_period():
    curve = lyrae.predict(**STAR, phases=8)
    timed = lyrae.predict(**STAR, times=2460000.3 + (curve.phase + 500) * curve.period, epoch=2460000.3)
    assert timed.mag["V"] == pytest.approx(curve.mag["V"], abs=1e-5)


def test_input_errors_give_the_band_that_finite_differences_give():
    curve = lyrae.predict(**STAR, logl_err=0.01)
    step = lyrae.predict(**STAR | {"logl": np.array([1.69, 1.71])}).mag["I"]
    assert np.mean(curve.mag_high["I"] - curve.mag_low["I"]) == pytest.approx(
        np.abs(step[0] - step[1]).mean(), rel=0.15
    )


def test_model_curves_are_measured_like_observed_ones():
    curve = lyrae.predict(**STAR)
    fit = lyrae.fourier(curve)["V"]
    assert fit.mean == pytest.approx(curve.mean("V"), abs=0.002)
    assert 0.3 < fit.R21 < 0.6


def test_the_command_prints_csv_without_heavy_libraries():
    heavy = "{'jax', 'astropy', 'matplotlib'} & set(sys.modules)"
    script = f"import sys; from lyrae.cli import main; main(); assert not {heavy}"
    done = subprocess.run(
        [sys.executable, "-c", script, "predict", *map(str, OPTIONS)], capture_output=True, check=True
    )
    assert Table.read(io.BytesIO(done.stdout), format="csv")["V"].data == pytest.approx(
        lyrae.predict(**STAR).mag["V"]
    )


@pytest.mark.parametrize("ending", [".ecsv", ".parquet", ".fits"])
@pytest.mark.parametrize("command", ["predict", "simulate"])
def test_files_record_what_made_them(run, tmp_path, command, ending):
    run(
        command,
        *OPTIONS,
        "--bands",
        "B,ztf_g",
        "--physical",
        "-o",
        tmp_path / f"c{ending}",
        "--plot",
        tmp_path / "c.png",
    )
    table = Table.read(tmp_path / f"c{ending}")
    meta = {key.lower(): value for key, value in table.meta.items()}
    assert table.colnames == ["phase", "B", "ztf_g", "radial_velocity", "radius", "temperature"]
    assert {"source", "period", "y", "feh", "mixing_length"} <= meta.keys()
    assert (tmp_path / "c.png").stat().st_size > 10_000


@pytest.mark.parametrize("ending", [".csv", ".parquet", ".fits", ".ecsv"])
def test_every_row_of_a_table_is_accounted_for(run, tmp_path, ending):
    rows = [
        "Name;Mass;logL;Teff;[Fe/H];P",
        "a;0,65;1,7;6600;-1,5;",
        "b;0,65;1,5;5500;-1,5;",
        "c;x;1,7;6600;-1,5;",
    ]
    (tmp_path / "in.csv").write_text("\n".join([*rows, "d;0,65;1,7;;-1,5;0,6", "e;0,65;;;-1,5;"]))
    run(
        "predict",
        "--table",
        tmp_path / "in.csv",
        "-o",
        tmp_path / f"out{ending}",
        "--plot",
        tmp_path / "b.png",
    )
    table = Table.read(tmp_path / f"out{ending}")
    assert list(table["Name"]) == list("abcde")
    assert list(table["status"][:4]) == ["ok", "does not pulsate", "mass is not a number", "ok"]
    assert table["status"][4].startswith("missing logl and teff")
    single = lyrae.predict(mass=0.65, logl=1.7, teff=6600, feh=-1.5)
    assert [table["period"][0], table["period"][3]] == pytest.approx([single.period, 0.6])
    assert table["mean_V"][0] == pytest.approx(single.mean("V"), abs=1e-5)
    assert ("V" in table.colnames) == (ending != ".csv")
    run("predict", "--table", tmp_path / f"out{ending}", "-o", tmp_path / "again.ecsv")
    assert Table.read(tmp_path / "again.ecsv")["mean_V"][0] == pytest.approx(single.mean("V"), abs=1e-5)


def test_emulator_files_are_checked_and_run_no_code(run, tmp_path):
    assert SHIPPED.stat().st_size < 5e6
    arrays = dict(np.load(SHIPPED))
    future = json.dumps(json.loads(arrays["metadata"].tobytes()) | {"version": 99}).encode()
    np.savez(tmp_path / "future.npz", **arrays | {"metadata": np.frombuffer(future, np.uint8)})
    np.savez(tmp_path / "pickle.npz", **arrays | {"scaling": np.array([print], object)})
    np.savez(tmp_path / "misshapen.npz", **arrays | {"F.layer1": arrays["F.layer1"][:5]})
    (tmp_path / "cut.npz").write_bytes(SHIPPED.read_bytes()[:100_000])
    for name, message in {
        "future": "upgrade",
        "pickle": "damaged",
        "misshapen": "damaged",
        "cut": "damaged",
    }.items():
        assert message in run("predict", *OPTIONS, "--model", tmp_path / f"{name}.npz", status=2).err


def test_the_papers_template_axes(run, tmp_path):
    run("templates", "--phases", 50, "-o", tmp_path / "t.parquet", "--plot", tmp_path / "t.png")
    library = Table.read(tmp_path / "t.parquet")
    assert library["V"].shape == (28_080, 50)
    ok = library["status"] == "ok"
    assert np.array_equal(np.isfinite(library["I"]).all(axis=1), ok)
    row = library[ok][-1]
    again = lyrae.predict(**{name: row[name] for name in ("mass", "logl", "teff", "z", "y")}, phases=50)
    assert (row["period"], *row["V"]) == pytest.approx((again.period, *again.mag["V"]), abs=1e-5)


def test_a_population_looks_like_the_halos(run):
    stars = Table.read(run("templates", "--population", 3000, "--phases", 50).out, format="csv")
    rrab, rrc = stars[stars["mode"] == "F"], stars[stars["mode"] == "1O"]
    assert len(rrab) + len(rrc) == 3000
    assert 0.1 < len(rrc) / 3000 < 0.4
    assert 0.5 < np.median(rrab["period"]) < 0.65
    assert 0.27 < np.median(rrc["period"]) < 0.38


def test_a_tables_settings_are_never_silently_ignored(run, tmp_path):
    star = "mass,logl,teff,z,{}\n0.65,1.7,6600,0.001,0.4\n"
    (tmp_path / "rsp.csv").write_text(star.format("alfam"))
    out, err = run("predict", "--table", tmp_path / "rsp.csv", "--teff", 7000)
    row = dict(zip(*(line.split(",") for line in out.splitlines()), strict=True))
    assert row["eddy_viscosity"] == "0.4" and "the option teff is not used" in err
    (tmp_path / "typo.csv").write_text(star.format("eddy_viscocity"))
    assert "meant to be 'eddy_viscosity'" in run("predict", "--table", tmp_path / "typo.csv", status=2).err


def test_a_curve_prints_a_summary_and_names_a_band_it_lacks():
    curve = lyrae.predict(mass=0.65, logl=1.7, teff=6600, z=0.001)
    assert f"amplitude {curve.amplitude('V'):.3f}" in str(curve) and len(str(curve)) < 600
    with pytest.raises(lyrae.InputError, match="ask for it in `bands`"):
        curve.mean("J")


def test_names_are_printed_as_utf8_in_any_locale(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "ascii")
    (tmp_path / "t.csv").write_text("id,mass,logl,teff,z\nβ Dor,0.65,1.7,6600,0.001\n", "utf-8")
    command = [sys.executable, "-m", "lyrae", "predict", "--table", tmp_path / "t.csv"]
    assert "β Dor" in subprocess.run(command, capture_output=True, check=True).stdout.decode()
