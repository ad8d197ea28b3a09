"""What must hold for any input, tried on seeded random ones."""

import csv
import io
from contextlib import suppress

import numpy as np
import pytest
from astropy.table import Table

from lyrae import InputError, find_period, fourier, read
from lyrae.tables import read_table, text_column, write_table

pytestmark = [pytest.mark.parametrize("seed", range(25)), pytest.mark.filterwarnings("ignore::UserWarning")]


class RandomStar:
    """A sine series with an RRab's kind of shape, seen on random nights."""

    def __init__(self, seed, noise=0.02):
        self.random = random = np.random.default_rng(seed)
        self.period, self.first = random.uniform(0.4, 0.9), random.uniform(0.1, 0.4)
        self.ratios = random.uniform(0.35, 0.6) ** np.arange(4)
        self.phases = random.uniform(2.2, 3.0) * np.arange(4) + random.normal(0, 0.1, 4) * [0, 1, 1, 1]
        count = random.integers(80, 300)
        nights = random.integers(random.integers(100, 2000), size=count)
        time = np.sort(2455000 + nights + random.uniform(0, 0.35, count))
        angles = 2 * np.pi * np.outer((time - time[0]) / self.period + random.random(), np.arange(1, 5))
        mag = random.uniform(10, 20) + self.first * np.sin(angles + self.phases) @ self.ratios
        errors = noise * random.uniform(0.5, 2, count)
        self.points = {"time": time, "mag": mag + random.normal(0, errors), "magerr": errors}

    def changed(self, **columns):
        return self.points | columns


def as_typed(points, random):
    """The points as text in a random layout."""
    separator = random.choice([",", ";", "\t", " ", "|"])
    names = {
        "time": random.choice(["time", "HJD", "Time (d)"] if separator != " " else ["t", "hjd"]),
        "mag": random.choice(["mag", "MAG", "Magnitude"]),
        "magerr": random.choice(["magerr", "mag_err", "err", "e_mag"]),
    }
    order, mark = random.permutation(list(names)), "," if separator == ";" and random.random() < 0.5 else "."
    rows = [[names[key] for key in order]]
    for row in random.permutation(len(points["time"])):
        rows.append([f"{points[key][row]:.6f}".replace(".", mark) for key in order])
        rows += [[]] * (random.random() < 0.03)
    text = io.StringIO(newline="")
    quoting = csv.QUOTE_ALL if separator != " " and random.random() < 0.3 else csv.QUOTE_MINIMAL
    ending = str(random.choice(["\n", "\r\n", "\r"]))
    text.write(random.choice(["", f"# my star, 2024{ending}"]))
    csv.writer(text, delimiter=str(separator), lineterminator=ending, quoting=quoting).writerows(rows)
    return text.getvalue().encode(random.choice(["utf-8", "utf-8-sig"]))


def test_any_layout_gives_the_same_points(seed, tmp_path):
    star = RandomStar(seed)
    (tmp_path / "star.txt").write_bytes(as_typed(star.points, star.random))
    curve = read(tmp_path / "star.txt")
    for name, values in star.points.items():
        assert getattr(curve, name) == pytest.approx(values, rel=0, abs=1e-6)


def test_every_row_is_kept_or_counted(seed):
    star = RandomStar(seed)
    spoilt = {name: values.copy() for name, values in star.points.items()}
    rows = star.random.choice(len(spoilt["time"]), 4, replace=False)
    for row in rows:
        spoilt[star.random.choice(list(spoilt))][row] = star.random.choice([np.nan, np.inf, -99.99])
    curve = read(spoilt)
    assert sum(curve.dropped.values()) == 4
    assert np.array_equal(curve.mag, np.delete(star.points["mag"], rows))


@pytest.mark.parametrize("ending", ["csv", "ecsv", "fits", "parquet"])
def test_a_damaged_file_is_refused_or_gives_finite_points(seed, tmp_path, ending):
    star, path = RandomStar(seed), tmp_path / f"star.{ending}"
    write_table(Table(star.points), path)
    data = np.frombuffer(path.read_bytes(), np.uint8).copy()
    data[star.random.integers(len(data), size=3)] = star.random.integers(256, size=3)
    path.write_bytes(data[: star.random.integers(len(data)) if seed % 2 else None].tobytes())
    with suppress(InputError):
        curve = read(path)
        assert np.isfinite(curve.time + curve.mag).all() and np.all(np.diff(curve.time) >= 0)


@pytest.mark.parametrize("ending", ["csv", "parquet"])
def test_any_name_and_number_survive_writing(seed, tmp_path, ending):
    random = np.random.default_rng(seed)
    names = ["".join(random.choice(list("aZ9 ,;\"'=+-@#é星"), 6)) + "x" for _ in range(20)]
    table = Table({"id": [name.strip(" '") for name in names], "x": random.normal(size=20)})
    table["x"] *= 10.0 ** random.integers(-12, 12, 20)
    table["count"] = np.ma.array(random.integers(2**62, size=20), mask=random.random(20) < 0.2)
    write_table(table, tmp_path / f"t.{ending}")
    again = read_table(tmp_path / f"t.{ending}")
    assert list(text_column(again, "id")) == list(table["id"])
    assert list(text_column(again, "count")) == list(text_column(table, "count"))
    assert np.array(again["x"]) == pytest.approx(np.array(table["x"]), rel=1e-14, abs=0)


def test_the_period_is_found_within_its_error(seed):
    star = RandomStar(seed)
    found = find_period(star.points)
    assert found.status == "ok" and abs(found.period - star.period) < 4 * found.period_err


def test_the_period_ignores_epoch_brightness_order_and_scale(seed):
    star = RandomStar(seed)
    found, (time, mag, errors) = find_period(star.points), star.points.values()
    order = star.random.permutation(len(time))
    other = {"time": time[order] + star.random.uniform(-900, 900), "mag": 1.3 * mag[order] - 2}
    moved = find_period(other | {"magerr": 1.3 * errors[order]})
    assert abs(moved.period - found.period) < 0.01 * found.period_err
    stretched = find_period(star.changed(time=time[0] + 1.1 * (time - time[0])))
    assert abs(stretched.period / 1.1 - found.period) < 0.2 * found.period_err


def test_shuffled_magnitudes_have_no_period(seed):
    star = RandomStar(seed)
    assert find_period(star.changed(mag=star.random.permutation(star.points["mag"]))).status != "ok"


def test_a_series_is_recovered_from_nearly_exact_points(seed):
    star = RandomStar(seed, noise=1e-5)
    fit = fourier(star.points, star.period, 4)
    assert pytest.approx(star.first, rel=1e-3) == fit.A1
    for k in 2, 3, 4:
        assert getattr(fit, f"R{k}1") == pytest.approx(star.ratios[k - 1], abs=1e-3)
        assert np.cos(getattr(fit, f"phi{k}1") - star.phases[k - 1]) > np.cos(0.01)


def test_a_shape_moves_with_its_points(seed):
    star = RandomStar(seed)
    delay, (time, mag, errors) = star.random.uniform(0, 500), star.points.values()
    fit = fourier(star.points, star.period)
    moved = fourier({"time": time + delay, "mag": 2 * mag - 3, "magerr": 2 * errors}, star.period)
    assert moved.order == fit.order
    assert (moved.R21, moved.phi31, moved.rise_time) == pytest.approx(
        (fit.R21, fit.phi31, fit.rise_time), abs=1e-5
    )
    assert (moved.amplitude, moved.magnitude_mean) == pytest.approx(
        (2 * fit.amplitude, 2 * fit.magnitude_mean - 3)
    )
    assert moved.epoch - delay == pytest.approx(fit.epoch, rel=0, abs=1e-6)


def test_a_rounded_period_gives_the_true_shape(seed):
    star = RandomStar(seed)
    exact, rounded = (fourier(star.points, period, 4) for period in (star.period, round(star.period, 3)))
    assert rounded.status == "ok" and abs(rounded.amplitude - exact.amplitude) < exact.amplitude_err
