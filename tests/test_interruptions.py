"""A full disk or a killed process leaves earlier results whole, and nothing that passes for a new one."""

import io
import resource
import signal
import subprocess
import sys
import time
from contextlib import contextmanager

import numpy as np
import pandas as pd
import pytest

import lyrae
from lyrae.grid.storage import load_grid

STAR = ("--mass", 0.65, "--logl", 1.7, "--teff", 6600, "--z", 0.001)


@contextmanager
def room_for(size):
    """Writes past this many bytes of a file fail, as they do on a full disk."""
    limits, handler = resource.getrlimit(resource.RLIMIT_FSIZE), signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, handler)


def stop(words, when, how=signal.SIGKILL):
    """Start a command, signal it once `when(process)` holds, and return its exit status."""
    command = [sys.executable, "-m", "lyrae", *map(str, words)]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as process:
        while not when(process):
            assert process.poll() is None, process.stderr.read()
            time.sleep(0.01)
        process.send_signal(how)
        print(process.communicate()[1].decode())  # pytest shows it if the test fails.
    return process.returncode


def has_hidden_bytes(folder, count):
    return lambda _: any(path.stat().st_size > count for path in folder.glob(".*"))


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    random, stars = np.random.default_rng(0), []
    for number in range(30):
        days = 2455000 + random.uniform(0, 300, 60)
        mag = lyrae.predict(mass=0.65, logl=1.68, teff=6400 + 10 * number, feh=-1.5, times=days).mag["V"]
        mag = mag + random.normal(15, 0.02, 60)
        stars.append(
            pd.DataFrame({"id": f"v{number}", "time": days, "mag": mag, "magerr": 0.02, "band": "V"})
        )
    path = tmp_path_factory.mktemp("cluster") / "cluster.csv"
    pd.concat(stars).to_csv(path, index=False)
    return path


INTERRUPTED_CALLS = """
import signal, sys, time
import numpy as np
import lyrae

curve = lyrae.read(sys.argv[1], id="v0")
teff = np.linspace(6200, 6900, 1000)
signal.signal(signal.SIGALRM, signal.default_int_handler)
for call in (
    lambda: lyrae.predict(mass=0.65, logl=1.68, teff=teff, feh=-1.5, phases=32),
    lambda: lyrae.find_period(curve),
):
    call()
    for delay in np.linspace(1e-4, 3e-3, 200):
        try:
            signal.setitimer(signal.ITIMER_REAL, delay)
            while signal.getitimer(signal.ITIMER_REAL)[0]:
                call()
            # The timer has run out, but its signal may still be on its way.
            time.sleep(0.1)
        except KeyboardInterrupt:
            print("interrupted")
"""


def test_ctrl_c_in_a_kernel_is_an_ordinary_interrupt(cluster):
    # In its own process, since the fault that this guards against is a crash.
    done = subprocess.run([sys.executable, "-c", INTERRUPTED_CALLS, cluster], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    # Python itself drops the odd signal that lands in a destructor.
    assert done.stdout.count("interrupted") > 360


AWKWARD_COMMAND = """
import signal, sys, time
from lyrae.cli import period, program
from lyrae.errors import InputError

def send():
    signal.raise_signal(getattr(signal, name))

class Destructor:
    __del__ = lambda self: send()

def swallowed():
    try:
        send()
    except KeyboardInterrupt:
        pass

def disguised(kind):
    try:
        send()
    except KeyboardInterrupt:
        raise kind("damaged") from None

def run(args):
    try:
        {
            "dropped": Destructor,
            "swallowed": swallowed,
            "as a bug": lambda: disguised(RuntimeError),
            "as bad input": lambda: disguised(InputError),
        }[fate]()
        for _ in range(2000):
            time.sleep(0.01)
    finally:
        for _ in range(10):
            time.sleep(0.01)
        print("saved")

signal.signal(signal.SIGINT, signal.default_int_handler)
period.run, fate, name = run, sys.argv.pop(), sys.argv.pop()
sys.argv += ["period", "star.csv"]
sys.exit(program())
"""


@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM"])
@pytest.mark.parametrize("fate", ["dropped", "swallowed", "as a bug", "as bad input"])
def test_a_command_stops_and_saves_whatever_a_library_does_with_the_interrupt(name, fate):
    done = subprocess.run([sys.executable, "-c", AWKWARD_COMMAND, name, fate], capture_output=True, text=True)
    assert (done.returncode, done.stdout, done.stderr) == (130, "saved\n", "interrupted\n")


@pytest.mark.parametrize(
    ("words", "name"),
    [
        (("predict", *STAR, "-o"), "curve.csv"),
        (("predict", *STAR, "-o"), "curve.fits"),
        (("predict", *STAR, "--plot"), "curve.png"),
        (("templates", "--population", 100, "-o"), "library.parquet"),
        (("templates", "--population", 100, "-o"), "library.csv"),
        (("period", "CLUSTER", "-o"), "periods.ecsv"),
        (("fit", "CLUSTER", "--id", "v1", "--save"), "fit.npz"),
    ],
)
def test_a_full_disk_spares_the_earlier_result(run, cluster, tmp_path, words, name):
    words = [cluster if word == "CLUSTER" else word for word in words]
    run(*words, tmp_path / name)
    earlier = contents(tmp_path)
    with room_for(len(earlier[name]) // 2):
        assert name in run(*words, tmp_path / name, status=2).err
    assert contents(tmp_path) == earlier


def test_a_grid_survives_a_full_disk(run, tmp_path):
    options = tmp_path, "--teff", 6500, 6700, "--workers", 1, "-n"
    run("grid", *options, 1)
    earlier = contents(tmp_path)["part-00000.parquet"]
    with room_for(len(earlier)):
        assert "part-00000" in run("grid", *options, 3, status=2).err
    assert contents(tmp_path)["part-00000.parquet"] == earlier
    assert "unfinished, with 1 of its 3" in run("grid", tmp_path, "--report").err
    run("grid", *options, 3)
    assert list(load_grid(tmp_path)["star"]) == [0, 0, 1, 1, 2, 2]


def test_training_spares_the_earlier_emulator(run, grids, tmp_path):
    lyrae.load_emulator().save(tmp_path / "mine.npz")
    earlier = contents(tmp_path)
    words = "train", grids / "validation", "--models", 30, "--steps", 40, "-o", tmp_path / "mine.npz"
    assert stop(words, lambda process: b"guard" in process.stderr.readline()) == -signal.SIGKILL
    assert contents(tmp_path) == earlier
    with room_for(500_000):
        assert "mine.npz" in run(*words, status=2).err
    assert contents(tmp_path) == earlier


def test_a_killed_library_is_never_visible_and_is_cleared_away(run, tmp_path):
    words = "templates", "--phases", 100, "-o", tmp_path / "library.parquet", "--population"
    run(*words, 100)
    earlier, writing = contents(tmp_path), has_hidden_bytes(tmp_path, 1_000_000)
    # A batch system's time limit lets it tidy up, and a kill does not.
    assert stop([*words, 2_000_000], writing, signal.SIGTERM) == 130
    assert contents(tmp_path) == earlier
    assert stop([*words, 2_000_000], writing) == -signal.SIGKILL
    assert [path.read_bytes() for path in tmp_path.glob("*.parquet")] == list(earlier.values())
    run(*words, 100)
    assert contents(tmp_path) == earlier


def test_fits_go_on_after_a_kill_and_after_a_full_disk(run, cluster, tmp_path):
    words = "fit", cluster, "--ebv", 0.01, "-o", tmp_path / "fits.csv"
    run(*words)
    whole = contents(tmp_path)
    (tmp_path / "fits.csv").write_text("earlier")
    assert stop(words, has_hidden_bytes(tmp_path, 3000)) == -signal.SIGKILL
    (journal,) = tmp_path.glob(".*")
    kept = journal.read_bytes()
    with room_for(len(kept) + 2000):
        assert "fits.csv" in run(*words, status=2).err
    assert (tmp_path / "fits.csv").read_text() == "earlier"
    assert journal.read_bytes().startswith(kept[: kept.rindex(b"\n")])
    run(*words)
    assert list(contents(tmp_path)) == list(whole)
    again, first = pd.read_csv(tmp_path / "fits.csv"), pd.read_csv(io.BytesIO(whole["fits.csv"]))
    # Freshly compiled and cached kernels round differently, so that the two processes may draw other samples.
    assert list(again["id"]) == list(first["id"])
    assert np.all(
        abs(again["distance_modulus"] - first["distance_modulus"]) < first["distance_modulus_err"] / 2
    )


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (("grid", "g", "--plot", "strip.bmp"), "endings"),
        (("train", "g", "-o", "absent/mine.npz"), "does not exist"),
        (("predict", "--table", "stars.csv", "-o", "./stars.csv"), "one of the inputs"),
        (("period", ".", "-o", "stars.csv"), "one of the inputs"),
        (("fit", "stars.csv", "--plot", "a.png", "--corner", "a.png"), "two outputs"),
    ],
)
def test_a_bad_output_is_refused_before_any_work(run, tmp_path, monkeypatch, words, cause):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "stars.csv").write_text("mine")
    assert cause in run(*words, status=2).err
    assert contents(tmp_path) == {"stars.csv": b"mine"}
