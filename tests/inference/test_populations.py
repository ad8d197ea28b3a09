import numpy as np
import pytest
from astropy.table import Table, vstack

import lyrae
from lyrae import InputError
from lyrae.inference import compare
from lyrae.inference.catalogues import as_catalogue, feh_from_shape, place_and_dust
from lyrae.inference.comparison import differences
from lyrae.observed import measure_curves
from lyrae.tables import read_table


@pytest.fixture(scope="module")
def members(observe):
    """B and V curves of 20 stars at modulus 15.3, E(B-V) 0.05 and [Fe/H] -2."""
    rng, stars = np.random.default_rng(0), []
    for seed in range(20):
        mode, teff = ("F", rng.uniform(6400, 6750)) if seed % 4 else ("1O", rng.uniform(7000, 7150))
        star = {"mass": rng.normal(0.715, 0.02), "logl": rng.normal(1.74, 0.02), "teff": teff, "feh": -2.0}
        stars.append(observe("BV", modulus=15.3, ebv=0.05, points=60, seed=seed, mode=mode, **star))
    return stars


def test_a_cluster_shares_its_distance_reddening_and_metals(members):
    fits = [lyrae.fit(*star) for star in members]
    free = lyrae.distance(fits, cluster=True)
    assert free.stars == 20 and free.stat_err < 0.03 < free.sys_err < 0.15
    assert free.distance_modulus == pytest.approx(15.3, abs=free.sys_err)
    assert free.ebv == pytest.approx(0.05, abs=free.ebv_err) and free.ebv_err < 0.03
    assert free.feh == pytest.approx(-2, abs=free.feh_err)
    known = lyrae.distance(fits, ebv=0.05, ebv_err=0.005, feh=-2, feh_err=0.05)
    assert known.distance_modulus == pytest.approx(15.3, abs=0.03) and known.sys_err < free.sys_err
    # A measurement counts once, whether it was given to each fit or to the cluster.
    told = [lyrae.fit(*star, ebv=0.05, ebv_err=0.005, feh=-2, feh_err=0.05) for star in members]
    again = lyrae.distance(told, cluster=True)
    assert again.distance_modulus == pytest.approx(known.distance_modulus, abs=0.02)
    assert again.ebv_err == pytest.approx(0.005, rel=0.1)


def test_one_band_needs_the_clusters_reddening(members):
    fits = [lyrae.fit(*star, bands="V") for star in members[:8]]
    for cluster in (False, True):
        with pytest.warns(UserWarning, match="give ebv"):
            assert lyrae.distance(fits, cluster=cluster).sys_err > 0.4
    known = lyrae.distance(fits, ebv=0.05, ebv_err=0.005, feh=-2)
    assert known.distance_modulus == pytest.approx(15.3, abs=0.05) and known.sys_err < 0.08


def test_the_three_errors_stay_apart_and_outliers_go():
    moduli = np.append(np.random.default_rng(0).normal(18.5, 0.1, 400), [16.0, 17.5, 18.5, np.nan])
    table = Table({"distance_modulus": moduli, "status": ["ok"] * 402 + ["poor fit", "ok"]})
    table["distance_modulus_err"], table["distance_modulus_sys"] = 0.12, 0.05
    with pytest.warns(UserWarning, match="2 of 404 stars are left out"):
        result = lyrae.distance(table)
    assert (result.stars, result.clipped, result.unusable) == (400, 2, 2)
    assert result.distance_modulus == pytest.approx(moduli[:400].mean())
    assert result.scatter == pytest.approx(moduli[:400].std(ddof=1))
    assert (result.stat_err, result.sys_err) == pytest.approx((result.scatter / 20, 0.05))
    one = lyrae.distance(table[:1])
    assert np.hypot(one.stat_err, one.sys_err) == pytest.approx(0.12)
    with pytest.raises(InputError, match="none of the 2 stars"):
        lyrae.distance(table[-2:])
    with pytest.raises(InputError, match="columns that `lyrae fit` writes"):
        lyrae.distance(table[:400], cluster=True)


@pytest.fixture(scope="module")
def catalogue():
    """Three models at modulus 18.5 and E(V-I) 0.138, as OGLE would list them, and their parameters."""
    parameters = Table({"ID": ["lmc1", "lmc2", "lmc3"], "M": 0.65 * np.ones(3), "logL": [1.68, 1.7, 1.72]})
    parameters["Teff"], parameters["e_Teff"], parameters["feh"] = [6500, 6600, 6700], 50, -1.5
    parameters["e_VI"] = 0.03  # the error of a colour, which must not pass for E(V-I)
    curve = lyrae.predict(
        mass=0.65, logl=parameters["logL"], teff=parameters["Teff"], feh=-1.5, alpha_fe=0, y=0.245
    )
    cosine = measure_curves(curve.mag["I"], convention="cosine")
    listed = Table(
        {"ID": [f"OGLE-LMC-RRLYR-0000{n}" for n in (1, 2, 3)], "RA": [80.0, 80.01, 85], "Decl": [-69.0] * 3}
    )
    listed["I"], listed["V"] = curve.mean("I") + 18.694, curve.mean("V") + 18.832
    listed["P_1"], listed["A_1"] = curve.period, cosine["amplitude"]
    for name in ("R21", "phi21", "R31", "phi31"):
        listed[f"{name}_1"] = cosine[name]
    return parameters, listed


def test_compare_recovers_the_models_of_a_catalogue(catalogue):
    table = compare(*catalogue, reddening={"ra": [80.0], "dec": [-69.01], "E(V-I)": [0.138]})
    assert list(table["status"]) == ["ok"] * 6
    # Equation 12, with the paper's solar values.
    assert np.log10(table["z"] / table["x"] / (0.0122 / 0.7392)).data == pytest.approx(-1.5)
    for name in ("amplitude", "R21", "phi21", "phi31"):
        assert differences(table, name) == pytest.approx(np.zeros(3), abs=0.003)
    assert table["extinction"].data == pytest.approx(
        [0.194, 0.194, np.nan, 0.332, 0.332, np.nan], nan_ok=True
    )
    assert table["band_modulus"][[0, 1, 3, 4]].data == pytest.approx(18.5, abs=0.001)
    # The paper's 1.55 is not quite that of its equations 10 and 11.
    result = lyrae.distance(table)
    assert result.stars == 3 and result.distance_modulus == pytest.approx(18.694 - 1.55 * 0.138, abs=0.001)


def test_monte_carlo_errors_match_finite_differences(catalogue):
    table = compare(*catalogue, draws=2000)
    hot, cool = (
        lyrae.predict(mass=0.65, logl=1.7, teff=t, feh=-1.5, alpha_fe=0, y=0.245) for t in (6650, 6550)
    )
    expected = abs(hot.mean("I") - cool.mean("I")) / 2
    assert table["mean_model_err"][1] == pytest.approx(expected, rel=0.1)


def test_compare_takes_light_curves_and_keeps_bad_stars(observe):
    points = observe()[0]
    stars = vstack([Table({**dict(points), "id": [name] * len(points)}) for name in "ab"])
    parameters = {"id": ["a", "b"], "mass": [0.645] * 2, "logl": [1.69, 1.5], "teff": [6550, 5500]}
    table = compare(parameters | {"z": [0.00063] * 2}, stars)
    assert list(table["status"]) == ["ok", "does not pulsate"] * 2
    assert np.abs(differences(table, "phi21")).max() < 0.1
    with pytest.raises(InputError, match="no star is in both"):
        compare(parameters | {"id": ["c", "d"]}, stars)


def test_real_catalogues_give_published_values(shared_data):
    folder = shared_data / "observations" / "ogle4_lmc"
    smc = read_table(folder / "o4rrab_smc_gpr_param.dat")[:200]
    listed = as_catalogue(smc)
    feh = feh_from_shape(listed.known["period"], listed.values["I", "phi31"], np.full(200, np.nan))
    assert np.nanmedian(np.abs(feh - smc["FeH_S16N"])) < 0.01
    lmc = as_catalogue(read_table(folder / "OGLE_LMC_RRLyr_RRab.txt"))
    row = list(lmc.ids).index("OGLE-LMC-RRLYR-00082")
    assert [lmc.values["I", name][row] for name in ("phi21", "phi31")] == pytest.approx(
        [2.589, 5.471], abs=0.001
    )


def test_a_star_counts_once_however_often_its_row_is_there():
    rows = Table({"id": list("abcd"), "distance_modulus": [15.0, 15.1, 14.9, 15.05]})
    rows["distance_modulus_err"], rows["distance_modulus_sys"] = 0.1, 0.05
    once, twice = lyrae.distance(rows), lyrae.distance(rows[[0, 1, 2, 3] * 2])
    assert (twice.stars, twice.unusable, twice.stat_err) == (4, 0, once.stat_err)
    rows["id"][3] = "a"
    with pytest.warns(UserWarning, match="'a' repeat"):
        assert lyrae.distance(rows).stars == 4


def test_sexagesimal_positions_may_be_blank_but_not_garbled():
    found = place_and_dust(Table({"RA": ["05:30:00", ""], "Decl": ["-69:30:00", ""]}))
    assert [*found["ra"], *found["dec"]] == pytest.approx([82.5, np.nan, -69.5, np.nan], nan_ok=True)
    with pytest.raises(lyrae.InputError, match="angles such as"):
        place_and_dust(Table({"RA": ["05:30:00", "see note"], "Decl": ["-69:30:00", "0"]}))
