"""The page in Chromium: Explore and Batch."""

import io
import re

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from playwright.sync_api import expect

import lyrae

STAR = {"mass": 0.65, "logl": 1.7, "teff": 6600, "feh": -1.5}
MARKUP = "<img src=x onerror=alert(1)>"


def expect_star(page, **star):
    curve = lyrae.predict(**star, physical=True)
    expect(page.locator("#headline")).to_contain_text(f"{curve.period:.4f}")
    return curve


def assert_line(plot, index, curve, values):
    expected = np.interp(plot["xs"][index], curve.phase, values, period=1)
    assert plot["ys"][index] == pytest.approx(expected, abs=1e-3) and max(plot["xs"][index]) > 1.9


def test_the_keyboard_moves_the_star_and_a_link_reproduces_the_page(visit, drawn):
    page = visit()
    pinned = expect_star(page, **STAR)
    page.get_by_role("button", name="Pin this curve").press("Enter")
    page.get_by_label("Temperature slider").press("ArrowRight")
    page.locator("#strip-plot").press("ArrowUp")
    page.get_by_label("Ks", exact=True).press("Space")
    page.locator("#mass").fill("0.6")
    star = STAR | {"teff": 6610, "logl": 1.71, "mass": 0.6, "bands": "V,I,Ks"}
    page.wait_for_url(re.compile(r"mass=0\.6&"))

    for shown in (page, visit(page.url)):
        curve = expect_star(shown, **star)
        light = drawn(shown, "light-plot multi_line")
        assert len(light["ys"]) == 6 and light["y_range"][0] > light["y_range"][1]
        assert_line(light, 2, curve, curve.mag["Ks"])
        assert_line(light, 3, pinned, pinned.mag["V"])
        assert_line(drawn(shown, "velocity-plot multi_line"), 0, curve, curve.radial_velocity)
        phi31 = lyrae.fourier(curve)["V"].phi31
        expect(shown.locator("#fourier tbody tr").first.locator("td").last).to_have_text(f"{phi31:.3f}")

    page.get_by_label("Remove pin A").click()
    page.locator("#more summary").click()
    page.locator("#z").fill("0.004")
    curve = expect_star(page, **star | {"feh": None, "z": 0.004})
    expect(page.locator("#feh")).to_have_value(f"{curve.star['feh']:.4g}")
    assert len(drawn(page, "light-plot multi_line")["ys"]) == 3


def test_the_diagram_shows_the_strip_and_a_click_outside_it_is_explained(visit, drawn):
    page = visit()
    expect(page.locator("#strip-legend")).to_contain_text("first overtone")
    drawn(page, "strip-plot scatter")

    def pixel_of(teff, logl):
        script = """([teff, logl]) => {
            const { frame } = [...Bokeh.index].find((view) => view.el.parentNode.id === "strip-plot");
            return { x: frame.x_scale.compute(teff), y: frame.y_scale.compute(logl) };
        }"""
        return page.evaluate(script, [teff, logl])

    picture = Image.open(io.BytesIO(page.locator("#strip-plot").screenshot())).convert("RGB")
    # A map that was mirrored either way would get one of these wrong.
    teff, logl = [7000, 7300, 6100, 6100, 7300], [1.85, 2.0, 1.5, 2.0, 1.55]
    pulsates = lyrae.predict(**STAR | {"teff": teff, "logl": logl}).status != "does not pulsate"
    places = [tuple(map(round, pixel_of(*place).values())) for place in zip(teff, logl, strict=True)]
    assert [picture.getpixel(place) != (255, 255, 255) for place in places] == list(pulsates)

    page.locator("#strip-plot").click(position=pixel_of(5500, 1.5))
    expect(page.locator("#no-curve")).to_contain_text("cooler than the red edge")
    assert float(page.input_value("#teff")) == pytest.approx(5500, abs=10)
    assert float(page.input_value("#logl")) == pytest.approx(1.5, abs=0.005)
    assert drawn(page, "light-plot multi_line")["ys"] == []
    expect(page.locator("#fourier td")).to_have_count(0)


def test_the_solver_is_overlaid_on_its_own_star_only(visit, drawn):
    page = visit()
    expect_star(page, **STAR)
    page.get_by_role("button", name="Run the solver").click()
    expect(page.get_by_role("progressbar")).to_be_visible()
    expect(page.locator("#solver-note")).to_contain_text("The solver finds", timeout=300_000)
    exact = lyrae.simulate(**STAR)
    assert_line(drawn(page, "light-plot multi_line"), 2, exact, exact.mag["V"])
    page.locator("#teff").fill("6500")
    expect_star(page, **STAR | {"teff": 6500})
    assert len(drawn(page, "light-plot multi_line")["ys"]) == 2


def test_a_garbled_link_is_explained_as_text(visit):
    page = visit(f"?teff=hot&{MARKUP}&bands=V,Q")
    expect(page.locator("#no-curve")).to_contain_text("teff: input should be a valid number")
    expect(page.locator("#address-note")).to_contain_text("band Q, <img src")
    page.locator("#teff").fill("6600")
    expect_star(page, **STAR)


def upload(page, name, text):
    page.locator("#batch-form [type=file]").set_input_files(
        {"name": name, "mimeType": "text/csv", "buffer": text.encode()}
    )
    page.get_by_role("button", name="Predict").click()


def test_batch_gives_every_row_back_and_a_bad_upload_replaces_the_result(visit):
    page = visit("#batch")
    rows = f"name,mass,logl,teff,feh\n{MARKUP},0.65,1.7,6600,-1.5\n=1+1,0.65,1.5,5500,-1.5\n"
    upload(page, f"{MARKUP}.csv", rows)
    expect(page.locator("#batch-headline")).to_have_text(f"{MARKUP}.csv: 1 of 2 stars have a light curve")
    expect(page.locator("#batch-ok")).to_contain_text(MARKUP)
    expect(page.locator("#batch-refused")).to_contain_text("does not pulsate")
    with page.expect_download() as download:
        page.get_by_role("link", name="Download parameters.csv").click()
    table = pd.read_csv(download.value.path())
    assert list(table.name) == [MARKUP, "'=1+1"]
    assert table.period[0] == pytest.approx(lyrae.predict(**STAR).period, rel=1e-6)

    upload(page, "notes.csv", "time,mag\n1,2\n")
    expect(page.get_by_role("alert")).to_contain_text("the table needs rows with mass, logl, teff")
    expect(page.locator("#batch-result")).to_be_hidden()


def test_a_long_batch_leaves_the_sliders_free_and_can_be_cancelled(visit, client):
    page = visit()
    expect_star(page, **STAR)
    page.get_by_role("link", name="Batch").click()
    with page.expect_response("**/api/batch") as started:
        # Errors on the inputs make each star take hundreds of predictions.
        upload(page, "many.csv", "mass,logl,teff,teff_err,feh\n" + "0.65,1.7,6600,50,-1.5\n" * 50_000)
    job = started.value.headers["location"]
    page.get_by_role("link", name="Explore").click()
    page.locator("#teff").fill("6400")
    expect_star(page, **STAR | {"teff": 6400})
    assert client.get(job).json()["state"] == "running"
    page.get_by_role("link", name="Batch").click()
    page.get_by_role("button", name="Cancel").click()
    expect(page.locator("#batch-job")).to_have_text("Cancelled.")
    assert client.get(job).status_code == 404


def test_on_a_phone_the_curve_and_its_sliders_are_in_sight_together(visit):
    page = visit(viewport={"width": 375, "height": 720}, is_mobile=True, has_touch=True)
    expect_star(page, **STAR)
    for part in ("#light-plot", "#teff-slider"):
        expect(page.locator(part)).to_be_in_viewport(ratio=1)
    for name in ("Batch", "Fit", "Explore"):
        page.get_by_role("link", name=name, exact=True).tap()
        expect(page.get_by_role("region", name=name)).to_be_visible()
        assert page.evaluate("document.documentElement.scrollWidth") == 375
