import json
import signal
import subprocess
import sys
import threading
import time

import numpy as np
import pytest
from astropy.table import Table

import lyrae
from lyrae.errors import InputError
from lyrae.grid import run as runner
from lyrae.grid.design import Design
from lyrae.grid.storage import PHASES, load_grid, part_path
from lyrae.star import Star

# Too hot to pulsate, so each star takes milliseconds.
QUICK = ("--teff", 7800, 8000, "--logl", 1.7, 1.9)


def assert_same_models(first, second):
    for name in first.columns.keys() - {"seconds"}:
        np.testing.assert_array_equal(first[name], second[name])
    for name in first.curves:
        np.testing.assert_array_equal(first.curves[name], second.curves[name])


def test_a_design_extends_and_fills_its_box():
    design = Design({"mixing_length": (1.5, 2.0)}, horizontal_branch=0)
    stars = np.array(design.stars(1024))
    assert design.stars(100) == design.stars(1024)[:100]
    for column, name in enumerate(("mass", "logl", "teff")):
        assert np.histogram(stars[:, column], 8, design.ranges[name])[0] == pytest.approx(128, abs=1)
    assert not set(design.stars(50)) & set(Design(design.ranges, 0, seed=1).stars(50))


def test_stored_cycles_give_any_band_as_simulate_does(run, tmp_path):
    (tmp_path / "stars.csv").write_text("mass,logl,teff,feh\n0.65,1.7,6600,-1.5\n0.65,1.5,5500,-1.5\n")
    printed = run(
        "grid",
        tmp_path / "g",
        "--table",
        tmp_path / "stars.csv",
        "--workers",
        1,
        "--plot",
        tmp_path / "g.png",
    )
    assert "F,limit cycle,1," in printed.out
    assert "F,does not pulsate,1," in printed.out
    stored = load_grid(tmp_path / "g").series(["Ks"])["Ks"][0]
    exact = lyrae.simulate(mass=0.65, logl=1.7, teff=6600, feh=-1.5, bands="Ks", phases=PHASES)
    assert np.sort(stored) == pytest.approx(np.sort(exact.mag["Ks"]), abs=0.003)


def test_the_committed_grid_is_what_the_solver_gives(grids):
    grid = load_grid(grids / "validation")
    row = np.flatnonzero(grid["outcome"] == "limit cycle")[0]
    design = grid.sources[0]["design"]
    star = Design(design["ranges"], design["horizontal_branch"], design["seed"]).stars(64)[grid["star"][row]]
    fresh = next(each for each in runner.solve_star((0, star)) if each["mode"] == grid["mode"][row])
    assert fresh["period"] == pytest.approx(grid["period"][row], rel=1e-4)
    assert fresh["luminosity"] == pytest.approx(grid.curves["luminosity"][row], rel=2e-3)


def test_a_killed_run_resumes_to_the_same_models(run, tmp_path):
    options = [*map(str, QUICK), "-n", "410", "--workers"]
    process = subprocess.Popen([sys.executable, "-m", "lyrae", "grid", tmp_path / "killed", *options, "2"])
    while not part_path(tmp_path / "killed", 0).exists() and process.poll() is None:
        time.sleep(0.02)
    process.send_signal(signal.SIGKILL)
    assert process.wait() == -signal.SIGKILL
    with pytest.warns(UserWarning, match="unfinished, with .* of its 410 stars"):
        load_grid(tmp_path / "killed")
    run("grid", tmp_path / "killed", *options, 1)
    run("grid", tmp_path / "whole", *QUICK, "-n", 30, "--workers", 1)
    run("grid", tmp_path / "whole", *options, 1)
    assert_same_models(load_grid(tmp_path / "killed"), load_grid(tmp_path / "whole"))


def test_an_interrupted_run_keeps_every_finished_star(run, tmp_path, monkeypatch):
    solve, solved = runner.solve_star, []

    def stopping(task):
        solved.append(task[0])
        if len(solved) == 4:
            raise KeyboardInterrupt
        return solve(task)

    options = "-n", 5, "--teff", 6500, 7100, "--feh", -2, -1, "--workers", 1
    run("grid", tmp_path / "whole", *options)
    monkeypatch.setattr(runner, "solve_star", stopping)
    run("grid", tmp_path / "stopped", *options, status=130)
    run("grid", tmp_path / "stopped", *options)
    assert solved == [0, 1, 2, 3, 3, 4]
    whole = load_grid(tmp_path / "whole")
    assert_same_models(load_grid(tmp_path / "stopped"), whole)
    assert np.isfinite(whole["period"][:6]).any() and np.all((whole["z"] > 2e-4) & (whole["z"] < 2.1e-3))


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("0.65,50,6600,0.001,0.5,curve.csv", "data row 1: logl = 50 is outside"),
        ("0.65,1.7,6600,0.001,0.5,", "data row 1: it has no light curve"),
        ("0.65,1.7,6600,0.001,0.5,curve.csv", "curve.csv: a cycle needs 20 points"),
    ],
)
def test_a_bad_model_is_not_imported(run, tmp_path, row, cause):
    (tmp_path / "curve.csv").write_text("phase,V\n0,0.1\n0.5,0.9\n")
    (tmp_path / "models.csv").write_text(f"mass,logl,teff,z,period,file\n{row}\n")
    assert cause in run("grid", tmp_path / "grid", "--import", tmp_path / "models.csv", status=2).err
    assert not (tmp_path / "grid").exists()


def test_losing_a_dask_worker_loses_and_doubles_nothing(run, tmp_path):
    distributed = pytest.importorskip("distributed")
    with (
        distributed.LocalCluster(
            2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
        ) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
    ):
        killed, finished_run = [], threading.Event()

        def kill_a_busy_worker():
            def finished(dask_worker):
                return dask_worker.state.executed_count

            while min(client.run(finished).values()) < 5:
                time.sleep(0.05)
            process = next(iter(cluster.workers.values())).process.process
            subprocess.run(["kill", "-9", str(process.pid)], check=True)
            killed.append(not finished_run.is_set())

        threading.Thread(target=kill_a_busy_worker, daemon=True).start()
        run("grid", tmp_path / "dask", *QUICK, "-n", 150, "--dask", cluster.scheduler_address)
        finished_run.set()
    assert killed == [True]
    run("grid", tmp_path / "local", *QUICK, "-n", 150, "--workers", 1)
    assert_same_models(load_grid(tmp_path / "dask"), load_grid(tmp_path / "local"))


def test_a_failed_model_does_not_stop_the_run(tmp_path):
    hopeless, fine = Star(0.3, 2.3, 4500, 0.04, 0.3, mixing_length=3.5), Star(0.65, 1.7, 8000, 0.001, 0.25)
    runner.run_grid(tmp_path, [hopeless, fine], {}, workers=1)
    assert list(load_grid(tmp_path)["outcome"]) == ["failed"] * 2 + ["does not pulsate"] * 2


def test_a_folder_is_never_mixed_or_misread(run, tmp_path):
    run("grid", tmp_path, *QUICK, "-n", 2, "--workers", 1)
    assert "another design" in run("grid", tmp_path, *QUICK, "-n", 2, "--seed", 5, status=2).err
    part = part_path(tmp_path, 0)
    part.write_bytes(part.read_bytes()[:-30])
    with pytest.raises(InputError, match="damaged"):
        load_grid(tmp_path)
    (tmp_path / "grid.json").write_text(json.dumps({"format": "lyrae grid", "version": 99}))
    with pytest.raises(InputError, match="upgrade"):
        load_grid(tmp_path)


def write_history(path, growth, cycles=40):
    time_ = np.arange(0, cycles * 0.5, 0.5 / 73.3)
    swing, angle = np.exp(growth * (time_ - time_[-1]) / 0.5), 2 * np.pi * time_ / 0.5
    columns = {
        "star_age_day": time_,
        "rsp_period_in_days": np.full(len(time_), 0.5),
        "log_L": np.log10(50 + 10 * swing * np.sin(angle)),
        "photosphere_r": 5 + 0.3 * swing * np.cos(angle),
        "v_surf_km_s": -30 * swing * np.sin(angle),
    }
    header = f"1\nversion_number\n1\n\n1 2 3 4 5\n{' '.join(columns)}"
    np.savetxt(path, np.column_stack(list(columns.values())), header=header, comments="")


def test_rsp_histories_import_and_unsettled_ones_give_no_curve(run, tmp_path):
    write_history(tmp_path / "steady.data", growth=0)
    write_history(tmp_path / "growing.data", growth=0.005)
    (tmp_path / "runs.csv").write_text(
        "M,logL,Teff,X,Z,file\n.6,1.7,6500,.75,.001,steady.data\n.6,1.7,6400,.75,.001,growing.data\n"
    )
    assert "1 of 2 runs had not settled" in run("grid", tmp_path / "g", "--import", tmp_path / "runs.csv").err
    grid = load_grid(tmp_path / "g")
    assert list(grid["outcome"]) == ["limit cycle", "unsettled"]
    assert (grid["period"][0], grid["y"][0]) == pytest.approx((0.5, 0.249))
    luminosity, radius = grid.curves["luminosity"][0], grid.curves["radius"][0]
    assert np.hypot((luminosity - 50) / 10, (radius - 5) / 0.3) == pytest.approx(1, abs=0.003)


def test_a_real_history_far_from_its_limit_cycle_is_unsettled(run, tmp_path, shared_data):
    history = shared_data / "reference/rsp_history_sample/history.data"
    Table({"mass": [4.2], "logl": [3.158], "teff": [6047], "z": [0.007], "file": [str(history)]}).write(
        tmp_path / "r.csv"
    )
    assert "F,unsettled,1," in run("grid", tmp_path / "g", "--import", tmp_path / "r.csv").out


@pytest.mark.parametrize("form", ["arrays", "numbered", "files"])
def test_tables_with_light_curves_import(run, tmp_path, form):
    def shape(phase):
        return 0.6 + 0.4 * np.sin(2 * np.pi * phase)

    table = Table({"mass": [0.6], "logL": [1.7], "Teff": [6500.0], "Z": [0.001], "logP": [-0.25]})
    phase = np.arange(100) / 100
    if form == "arrays":
        table["V"] = [shape(phase)]
    elif form == "numbered":
        table.add_columns(list(shape(phase)[:, None]), names=[f"V_{index}" for index in range(100)])
    else:
        Table({"phase": phase[::-1], "V": shape(phase[::-1])}).write(tmp_path / "one.csv")
        table["file"] = ["one.csv"]
    table.write(tmp_path / "models.ecsv")
    run("grid", tmp_path / "g", "--import", tmp_path / "models.ecsv")
    grid = load_grid(tmp_path / "g")
    assert grid["period"][0] == pytest.approx(10**-0.25)
    assert grid.series(["V"])["V"][0] == pytest.approx(shape(np.arange(PHASES) / PHASES), abs=3e-4)
    assert "already holds" in run("grid", tmp_path / "g", "--import", tmp_path / "models.ecsv", status=2).err
