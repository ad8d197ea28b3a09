import numpy as np
import pytest
from matplotlib import pyplot as plt

from lyrae import InputError, find_period, fourier, read
from lyrae.cli import main
from lyrae.tables import read_table

HEADER = "time,mag,magerr,band"


@pytest.fixture
def good(star, save):
    return save("in/good.csv", HEADER, *star.observed().values(), "V")


def run(*words):
    return main(list(map(str, words)))


@pytest.mark.parametrize("ending", [".csv", ".ecsv", ".parquet", ".fits"])
@pytest.mark.parametrize("command", ["period", "fourier"])
def test_bad_stars_get_a_status_and_the_rest_go_on(star, save, good, tmp_path, command, ending):
    save("in/hours.csv", HEADER, *star.observed(span=0.1).values(), "V")
    save("in/junk.csv", "a,b", [1], [2])
    assert run(command, good.parent, "-o", tmp_path / f"out{ending}") == 0
    table = read_table(tmp_path / f"out{ending}")
    assert list(table["id"]) == ["good", "hours", "junk"]
    assert list(table["status"]) == ["ok", "span under one cycle", "unreadable"]
    assert table["period"][0] == pytest.approx(star.period, rel=1e-5)
    assert "no column of times" in table["notes"][2]


def test_fourier_prints_its_convention_and_counts_what_it_drops(star, save, capsys):
    time, mag, error = star.observed(500).values()
    path = save("s.csv", HEADER, time, ["", *mag[1:]], error, "V")
    assert run("fourier", path, "--period", star.period, "--order", 7, "--convention", "cosine") == 0
    out, err = capsys.readouterr()
    row = dict(zip(*(line.split(",") for line in out.splitlines()), strict=True))
    assert (row["convention"], row["order"], "R71" in row) == ("cosine", "7", True)
    assert float(row["phi21"]) == pytest.approx(4.332, abs=0.04)
    assert "1 (no magnitude)" in err


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["absent.csv"], "no such file"),
        (["-o", "out.xlsx"], "endings"),
        (["--min-period", "2"], "must be less"),
        (["--mag-column", "glow"], "no column 'glow'"),
        (["--id", "other"], "the ids are good"),
        (["--ra", "10"], "both ra and dec"),
    ],
)
def test_bad_input_exits_with_its_cause(good, capsys, words, cause):
    assert run("period", good, *words) == 2
    out, err = capsys.readouterr()
    assert (out, cause in err) == ("", True)


def test_an_input_is_never_overwritten(good):
    before = good.read_text()
    assert run("period", good, "-o", good) == 2
    assert good.read_text() == before


@pytest.mark.parametrize("command", ["period", "fourier"])
@pytest.mark.parametrize("amplitude", [0, 1])
def test_plots_take_any_name_and_any_outcome(star, save, tmp_path, command, amplitude):
    time, mag, error = star.observed().values()
    path = save("s.csv", HEADER + ",id", time, 15 + amplitude * (mag - 15), error, "$V^$", r"$\nonsense{$")
    assert run(command, path, "--plot", tmp_path / "s.png") == 0
    assert plt.imread(tmp_path / "s.png").std() > 0.05


def test_limits_and_outliers_stay_out_of_a_plot_s_range(star, save):
    time, mag, error = star.observed().values()
    curve = read(save("s.csv", HEADER, time, ["<10.5", *mag[1:]], error, "V"))
    wild = read({"time": time, "mag": np.append(19.0, mag[1:]), "magerr": error})
    for figure in (curve.plot(), curve.plot(star.period), find_period(curve).plot(), fourier(wild).plot()):
        faint, bright = next(axes for axes in figure.axes if axes.get_ylabel() == "Magnitude").get_ylim()
        assert 14.2 < bright < faint < 15.6
        plt.close(figure)


def test_workers_give_the_same_rows_in_order(star, save, tmp_path):
    for seed in range(5):
        save(f"in/{seed}.csv", HEADER, *star.observed(seed=seed).values(), "V")
    for workers in 1, 2:
        assert run("fourier", tmp_path / "in", "--workers", workers, "-o", tmp_path / f"{workers}.csv") == 0
    one, two = (read_table(tmp_path / f"{workers}.csv") for workers in (1, 2))
    assert list(two["id"]) == list("01234") and list(two["phi31"]) == pytest.approx(list(one["phi31"]))


def test_python_takes_folders_and_reading_options_too(star, save, tmp_path):
    files = [
        save(f"in/{name}.csv", "time,mag,magerr", *star.observed(seed=ord(name)).values()) for name in "ab"
    ]
    assert list(fourier(files[0], star.period, band="I")) == list(fourier(read(files[0]), band="I")) == ["I"]
    with pytest.raises(InputError, match=r"2 stars \(a, b\)"):
        read(tmp_path / "in")
    with pytest.warns(UserWarning, match="a, b were joined as one star"):
        read(files)
