"""Survey files as their archives gave them, against published periods and shapes."""

import numpy as np
import pytest

from lyrae import find_period, fourier, read
from lyrae.observed import read_stars
from lyrae.tables import read_table

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

# Pattern, bands, the published period or None, and options.
FILES = [
    ("user_downloads/asas3/x_ari*", {"V"}, 0.65117, {}),
    ("user_downloads/asas3/rr_cet*", {"V"}, 0.55303, {}),
    ("user_downloads/catalina/tw_lyn*", {"V"}, 0.48186, {}),
    ("user_downloads/catalina/vx_her*", {"V"}, 0.45536, {}),
    ("user_downloads/ptf/tw_lyn*", {"ptf_g"}, 0.48186, {}),
    ("user_downloads/ptf/vx_her*", {"ptf_R"}, 0.45536, {}),
    ("user_downloads/asassn/EDR3*", {"V"}, 0.46196, {}),
    ("user_downloads/asassn/light_curve*", {"V", "asassn_g"}, None, {}),
    ("user_downloads/ztf/*", {"ztf_g", "ztf_r"}, None, {}),
    ("user_downloads/kepler/*", {"Kp"}, None, {}),
    ("user_downloads/tess/*", {"TESS"}, None, {}),
    ("space/EPIC*", {"Kp"}, 0.5270, {"band": "Kp"}),
    ("space/t_men*", {"TESS"}, 0.4099, {"band": "TESS", "flux": True}),
    ("space/st_pic*", {"TESS"}, 0.4857, {"band": "TESS", "flux": True}),
    ("ogle_bulge/hajdu2021/13534.*", {"I"}, 0.463105, {"band": "I"}),
    ("ogle_bulge/csv/*10932*", {"I"}, 0.387922, {"band": "I"}),
    ("asas_I_specfeh/photometry/085258*", {"I"}, 0.545785, {"band": "I"}),
]


@pytest.mark.parametrize(("pattern", "bands", "period", "options"), FILES, ids=[row[0] for row in FILES])
def test_downloads(observations, pattern, bands, period, options):
    curve = read(sorted(observations.glob(pattern)), **options)
    found = find_period(curve)
    assert set(curve.bands) == bands
    if period is None:  # not an RR Lyrae star
        assert found.status != "ok"
    else:
        assert found.period == pytest.approx(period, abs=1e-4)


@pytest.mark.parametrize(("name", "period"), [("x_ari", 0.65117), ("tt_lyn", 0.597434)])
def test_a_few_aavso_nights_over_decades_give_no_false_certainty(observations, name, period):
    found = find_period(observations / "user_downloads" / "aavso" / f"{name}_aavso.txt")
    assert found.status == "ambiguous" or found.period == pytest.approx(period, rel=1e-4)


@pytest.mark.parametrize(
    ("pattern", "per_row"),
    [
        ("ogle3_lmc/?/*", 1), ("sdss_s82/table1/*", 5), ("asas_I_specfeh/photometry/*", 1),
        ("ogle_bulge/*/*.[do]*", 1), ("field_monson2017/field.csv", 1), ("gaia_dr3_epoch/EPOCH*.csv", 1),
        ("user_downloads/*/*.[ct][sx][vt]", 1),
    ],
)  # fmt: skip
def test_every_row_of_every_file_is_kept_or_counted(observations, pattern, per_row):
    files = sorted(observations.glob(pattern))
    lines = [line.strip() for file in files for line in file.read_text().splitlines()]
    rows = sum(
        line[0] != "#" and any(word.lstrip("-")[:1].isdigit() for word in line.split(","))
        for line in lines
        if line
    )
    curves = list(read_stars(files))
    assert [curve.problem for curve in curves if curve.problem or not curve.dated] == []
    assert sum(len(curve) + sum(curve.dropped.values()) for curve in curves) == per_row * rows
    assert all(curve.time[0] > 2_430_000 and curve.time[-1] < 2_461_000 for curve in curves)


def test_gaia_periods_and_its_fits_file(observations):
    folder = observations / "gaia_dr3_epoch"
    lookup = read_table(folder / "star_lookup.csv")
    periods = dict(zip(lookup["source_id"], lookup["rrl.pf"], strict=True))
    for curve in read_stars(sorted(folder.glob("EPOCH*.csv"))):
        assert find_period(curve).period == pytest.approx(periods[curve.id], rel=1e-4)
    text, binary = map(read, sorted(folder.glob("*1360607637502749440*")))
    np.testing.assert_allclose([text.time, text.mag], [binary.time, binary.mag], rtol=1e-12)


def test_an_ogle_star_matches_the_catalogue_and_the_paper(observations):
    curve = read(observations / "ogle3_lmc" / "I" / "OGLE-LMC-RRLYR-00082.dat")
    sine, cosine = (fourier(curve, 0.5654446, 5, convention=name) for name in ("sine", "cosine"))
    for fit, phi21, phi31 in ((sine, 2.623, 5.485), (cosine, 4.160, 2.329)):
        assert abs(fit.phi21 - phi21) < 2 * fit.phi21_err
        assert abs(fit.phi31 - phi31) < 2 * fit.phi31_err
