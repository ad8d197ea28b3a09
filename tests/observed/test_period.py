import numpy as np
import pytest
from astropy import units as u

from lyrae import InputError, find_period, read
from lyrae.observed.periods import sample, screen, shapes


def test_the_period_and_not_its_double(star):
    found = find_period(star.observed())
    assert found.status == "ok"
    assert abs(found.period - star.period) < min(3 * found.period_err, 1e-5)


@pytest.mark.parametrize("seed", range(20))
def test_a_daily_alias_is_beaten_or_declared(star, seed):
    random = np.random.default_rng(seed)
    time = 0.99727 * np.sort(random.choice(300, 30, replace=False)) + random.uniform(-0.01, 0.01, 30)
    found = find_period(star.at(time, seed))
    scores = {round(c.period, 3): c.score for c in (*found.aliases, found)}
    assert 0.567 in scores
    if found.status == "ok":
        assert found.period == pytest.approx(star.period, rel=1e-4)
    else:
        assert found.status == "ambiguous"
        assert np.isfinite(scores[0.361])


@pytest.mark.parametrize(
    ("span", "shortest", "status"), [(300, 0.5669, "edge"), (3000, 0.6, "outside range")]
)
def test_a_range_that_leaves_out_the_period(star, span, shortest, status):
    found = find_period(star.observed(span=span), shortest, 21.6 * u.hour)
    assert found.status == status
    assert shortest <= found.period <= 0.9
    assert found.aliases[0].period == pytest.approx(star.period, rel=1e-5)


def test_a_contact_binary_is_not_a_confident_rrc(star):
    columns = star.observed(300)
    angle = 2 * np.pi * columns["time"] / 0.56
    noise = columns["mag"] - star.mag(columns["time"])
    found = find_period(columns | {"mag": 15 + 0.25 * np.cos(2 * angle) + 0.03 * np.cos(angle) + noise})
    assert (found.status, "binary" in found.message) == ("ambiguous", True)
    assert {round(found.period, 4), round(found.aliases[0].period, 4)} == {0.28, 0.56}
    single = find_period(columns | {"mag": 15 + 0.25 * np.cos(2 * angle) + noise})
    assert (single.status, round(single.period, 4)) == ("ok", 0.28)


def test_too_little_data(star):
    with pytest.raises(InputError, match="span under one cycle"):
        find_period(star.observed(300, span=0.125))
    with pytest.raises(InputError, match="too few points"):
        find_period(star.observed(5))
    with pytest.raises(InputError, match="too many cycles"):
        find_period(star.observed(span=3e7, start=0.0))
    assert find_period(star.observed(300, span=0.9)).status == "short span"


@pytest.mark.parametrize(
    ("noise", "status"), [(0.0, "no variability"), (0.02, "no variability"), (0.2, "no period")]
)
def test_stars_with_no_period(star, noise, status):
    found = find_period(star.observed(180) | {"mag": np.random.default_rng(0).normal(15, noise, 180)})
    assert found.status == status
    assert np.isnan(found.period)


def test_a_slow_variable_does_not_pass_for_its_daily_alias(star):
    time = np.arange(400) + np.random.default_rng(0).normal(0, 0.05, 400)
    columns = star.at(time)
    columns["mag"] += 15 + 0.4 * np.sin(time / 20) - star.mag(time)
    assert find_period(columns).status == "outside range"


def test_a_few_crowded_nights_are_never_ok(star):
    for seed in range(10):
        random = np.random.default_rng(seed)
        time = np.add.outer(np.sort(random.choice(3000, 6, replace=False)), np.arange(100) / 800)
        columns = star.at(time.ravel(), seed)
        columns["mag"] += np.repeat(random.normal(0, 0.04, 6), 100)
        assert find_period(columns).status != "ok"


def test_bands_too_sparse_alone_find_the_period_together(star):
    columns = star.observed(36, span=1000)
    band = np.arange(36) % 6
    columns["mag"] = 15 + (columns["mag"] - 15) * np.array([1.3, 1.2, 0.9, 0.7, 0.6, 0.5])[band] + band
    found = find_period(columns | {"band": np.array(list("ugrizy"))[band]})
    assert (found.status, found.period) == ("ok", pytest.approx(star.period, rel=1e-5))


def test_errors_are_honest_and_near_the_limit_of_the_data(star):
    results = [find_period(star.observed(100, seed)) for seed in range(150)]
    misses = np.array([found.period - star.period for found in results])
    assert 0.75 < np.std(misses / [found.period_err for found in results]) < 1.2
    # The Cramer-Rao bound for a known shape, with the times spread evenly over 300 d.
    slope = 2 * np.pi * 0.3 * np.sqrt(np.sum((np.arange(1, 6) * star.ratios) ** 2) / 2)
    assert np.std(misses) < 1.3 * star.period**2 * 0.02 / (slope * np.sqrt(100) * 300 / np.sqrt(12))


def test_outliers_and_long_curves(star):
    for points in (60, 30_000):
        columns = star.observed(points)
        columns["mag"][::20] += np.resize([3.0, -2.0, 0.5], points // 20)
        found = find_period(columns)
        assert found.status == "ok"
        assert abs(found.period - star.period) < min(4 * found.period_err, 1e-4 / np.sqrt(points))


def test_the_fast_periodogram_matches_direct_sums(star):
    points = sample.make_sample(read(star.observed(80, span=100)))
    step, power = screen.periodogram(points, 5.0)
    waves = np.exp(2j * np.pi * np.outer(step * np.arange(len(power)), points.time))
    direct = 2 * np.abs(waves @ (points.weight * points.value)) ** 2
    direct /= points.weight.sum() * np.sum(points.weight * points.value**2)
    np.testing.assert_allclose(power, direct, atol=0.01)


def test_the_shape_match_finds_a_planted_shape(star):
    time = star.observed()["time"]
    for index, shape in enumerate(shapes.SHAPES):
        angle = 2 * np.pi * 2.2 * (time - time.mean()) + np.pi / 2
        mag = 15 + 0.3 * (np.exp(1j * np.outer(angle, np.arange(1, len(shape) + 1))) @ shape).real
        points = sample.make_sample(read({"time": time, "mag": mag, "magerr": np.full(200, 0.01)}))
        match = shapes.match_shapes(points, np.array([2.2]), 1.0, 5.0)[0]
        assert tuple(match[2:]) == (index, pytest.approx(np.pi / 2))


@pytest.mark.parametrize("limits", [(0, 1), (0.9, 0.3), (np.nan, 1), ("soon", 1), (1 * u.kg, 2)])
def test_bad_ranges(star, limits):
    with pytest.raises(InputError, match="min_period"):
        find_period(star.observed(), *limits)
