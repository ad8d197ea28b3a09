"""Fitting a star, through the API and in Chromium."""

import io

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from playwright.sync_api import expect

import lyrae
from lyrae.web.examples import EXAMPLES

LMC = "simulated-lmc-rrab"
MARKUP = "=<img src=x onerror=alert(1)>"
FITTED = ("period", "mass", "logl", "teff", "feh", "ebv", "distance_modulus")


@pytest.fixture(scope="module")
def points(client):
    return pd.read_csv(io.BytesIO(client.get(f"/api/examples/{LMC}.csv").content))


def assert_same_fit(row, fit):
    for name in FITTED:
        # Both are seeded alike. The allowance is for sums that another process orders differently.
        assert row[name] == pytest.approx(fit.row[name], abs=0.01 * fit.row[f"{name}_err"])
    assert (row["status"], row["mode"]) == (fit.status, fit.mode)


def bare(points, band):
    """One band as OGLE writes it."""
    rows = points[points.band == band].assign(hjd=lambda rows: rows.hjd - 2_450_000)
    return rows.drop(columns="band").to_csv(sep=" ", header=False, index=False, float_format="%.5f")


@pytest.mark.parametrize("name", EXAMPLES)
def test_each_example_gives_back_its_truth(client, submit, name):
    truth = next(each["truth"] for each in client.get("/api/examples").json() if each["name"] == name)
    files = {"file": ("star.csv", client.get(f"/api/examples/{name}.csv").content)}
    result = submit("/api/fit", files=files, data={"ebv": truth["ebv"], "ebv_err": 0.02}).json()["result"]
    row = result["row"]
    assert row["status"] == "ok" and result["search"]["period"] == row["period"]
    for quantity in FITTED:
        assert abs(row[quantity] - truth[quantity]) < 4 * row[f"{quantity}_err"]
    assert result["distance_kpc"]["value"] == pytest.approx(10 ** (row["distance_modulus"] / 5 - 2))


def test_dropped_points_are_counted_in_the_reply_and_the_table(client, submit, points):
    gappy = points.assign(mag=points.mag.mask(points.index < 3)).to_csv(index=False)
    job = submit("/api/fit", files={"file": ("star.csv", gappy)}).json()
    assert job["result"]["row"]["points"] == len(points) - 3
    assert "dropped 3" in job["result"]["row"]["notes"]
    assert "dropped 3" in client.get(job["files"]["fit.csv"]).text


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_real_ogle_files_give_the_librarys_fit(submit, shared_data):
    folder = shared_data / "observations" / "ogle3_lmc"
    name = min(path.name for path in (folder / "V").iterdir())
    paths = [folder / band / name for band in "VI"]
    files = [("file", (name, path.read_bytes())) for path in paths]
    row = submit("/api/fit", files=files, data={"band": ["V", "I"]}).json()["result"]["row"]
    assert_same_fit(row, lyrae.fit(lyrae.read(paths)))


def test_a_band_given_for_one_file_is_not_applied_to_another(submit, points):
    files = [("file", ("OGLE-LMC-RRLYR-1.dat", bare(points, band))) for band in "VI"]
    reply = submit("/api/fit", files=files, data={"band": ["V", "auto"]})
    assert reply.status_code == 422 and "unknown band" in reply.json()["detail"]


@pytest.mark.parametrize(
    ("form", "cause"),
    [
        ({"band": "../V"}, "unknown band '../V'"),
        ({"band": ["V", "I"]}, "not 2 for 1"),
        ({"visits": "visits.csv"}, "visits: unknown parameter"),
        ({"period": -1}, "period must be a positive number"),
        ({"id": "other"}, "there is no star 'other'"),
        ({"mag_column": "mine"}, "star.csv: there is no column 'mine'"),
    ],
)
def test_a_bad_request_is_refused_with_the_cause(submit, points, form, cause):
    reply = submit("/api/fit", files={"file": ("star.csv", points.to_csv(index=False))}, data=form)
    assert reply.status_code == 422 and cause in reply.json()["detail"] and "lyrae-" not in reply.text


def test_too_many_files_or_points_are_refused(submit):
    assert "limit of 20" in submit("/api/fit", files=[("file", ("a.csv", "1"))] * 21).json()["detail"]
    many = pd.DataFrame({"hjd": 2458000 + np.arange(200_001) / 100, "mag": 15, "band": "V"})
    reply = submit("/api/fit", files={"file": ("star.csv", many.to_csv(index=False))})
    assert "200,001 points, and the limit is 200,000" in reply.json()["detail"]


def test_the_page_fits_an_example_and_gives_the_table_and_figure(visit, drawn, points):
    page = visit("#fit")
    page.get_by_role("button", name=EXAMPLES[LMC].title).press("Enter")
    expect(page.locator("#fit-headline")).to_contain_text("fundamental", timeout=300_000)
    fit = lyrae.fit(points, ebv=EXAMPLES[LMC].ebv, ebv_err=0.02)
    modulus, error = page.get_by_role("row", name="distance modulus").locator("td").all_inner_texts()[1:3]
    assert float(modulus) == pytest.approx(fit.distance_modulus, abs=0.006)
    assert float(error.removeprefix("± ")) == pytest.approx(fit.distance_modulus_err, rel=0.06)

    power = drawn(page, "periodogram-plot multi_line")
    assert power["xs"][0][np.argmax(power["ys"][0])] == pytest.approx(fit.period, rel=1e-3)
    page.get_by_label("Band to show").select_option("V")
    dots, line = drawn(page, "folded-plot scatter"), drawn(page, "folded-plot multi_line")
    assert len(dots["x"]) == 2 * sum(points.band == "V") and dots["y_range"][0] > dots["y_range"][1]
    residual = dots["y"] - np.interp(dots["x"], line["xs"][0], line["ys"][0])
    assert np.sqrt(np.mean(residual**2)) == pytest.approx(fit.rms_V, rel=0.05)
    assert drawn(page, "residual-plot scatter")["y"] == pytest.approx(residual, abs=0.005)

    def download(name):
        with page.expect_download() as started:
            page.get_by_role("link", name=name).click()
        return started.value.path()

    assert_same_fit(pd.read_csv(download("fit.csv")).iloc[0], fit)
    assert Image.open(download("figure.png")).format == "PNG"

    # The next star must not inherit the example's reddening, or its true values.
    dropped = page.evaluate_handle(
        """(text) => {
            const transfer = new DataTransfer();
            transfer.items.add(new File([text], "mine.csv"));
            return transfer;
        }""",
        points.assign(id=MARKUP).to_csv(index=False),
    )
    page.locator("#fit-page").dispatch_event("drop", {"dataTransfer": dropped})
    expect(page.locator("#known-ebv")).to_have_value("")
    page.get_by_role("button", name="Fit", exact=True).click()
    expect(page.locator("#fit-headline")).to_contain_text(MARKUP)
    expect(page.locator("#fit-parameters th")).to_have_count(3)
    assert pd.read_csv(download("fit.csv")).id[0] == f"'{MARKUP}"


def test_the_page_joins_files_by_band_shows_doubt_and_explains_a_bad_upload(visit, points):
    page = visit("#fit")

    def choose(field, name, text):
        page.locator(field).set_input_files({"name": name, "mimeType": "text/plain", "buffer": text.encode()})

    choose("#fit-choose", "OGLE-LMC-RRLYR-1.dat", bare(points, "V"))
    page.get_by_role("button", name="Fit", exact=True).click()
    expect(page.get_by_role("alert")).to_contain_text("choose it beside the file's name", timeout=300_000)
    choose("#fit-more", "OGLE-LMC-RRLYR-1.dat", bare(points, "I"))
    for place, band in enumerate("VI"):
        page.locator("#fit-files select").nth(place).select_option(band)
    # A parallax of a star at 100 pc, for one in the LMC.
    page.get_by_label("Parallax (mas)", exact=True).fill("10")
    page.get_by_label("Error of Parallax").fill("1")
    page.get_by_role("button", name="Fit", exact=True).click()
    expect(page.locator("#fit-notes")).to_contain_text("This fit is in doubt", timeout=300_000)
    expect(page.locator("#fit-notes")).to_contain_text("2 files were joined")
    expect(page.locator("#fit-distance")).to_contain_text("in doubt")
    expect(page.locator("#folded-band option")).to_have_text(["all bands", "V", "I"])

    choose("#fit-choose", "login.csv", "<!doctype html><p>Please sign in")
    page.get_by_role("button", name="Fit", exact=True).click()
    expect(page.get_by_role("alert")).to_have_text(
        "login.csv: this is a web page, not a table: download the data again"
    )
    expect(page.locator("#fit-result")).to_be_hidden()
