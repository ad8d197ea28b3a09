"""The JSON API gives the library's answers."""

import io
import json
import re
import shlex
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from astropy.table import Table

import lyrae
from lyrae.tables import read_table

STAR = {"mass": 0.65, "logl": 1.7, "teff": 6600, "z": 0.001}
# Replies round magnitudes to five decimals.
ROUNDING = 6e-6
STARS = """name,mass,logl,teff,z,period
=cmd(),0.65,1.70,6600,0.001,
overtone,0.65,1.66,7200,0.001,
too cool,0.65,1.50,5500,0.001,
typo,0.65,1.7o,6600,0.001,
from period,0.62,,6500,0.001,0.56
"""


def test_predict_is_the_library(client):
    reply = client.get("/api/predict", params=STAR | {"bands": "Ks,ztf_g"}).json()
    curve = lyrae.predict(**STAR, bands="Ks,ztf_g", physical=True)
    assert (reply["period"], reply["star"], reply["source"]) == (curve.period, curve.star, curve.source)
    assert reply["radial_velocity"] == pytest.approx(curve.radial_velocity, abs=6e-4)
    for band, series in lyrae.fourier(curve).items():
        assert reply["bands"][band]["mag"] == pytest.approx(curve.mag[band], abs=ROUNDING)
        assert reply["bands"][band]["fourier"]["phi31"] == pytest.approx(series.phi31)
        assert reply["bands"][band]["error"] == curve.error[band]


def test_a_period_that_disagrees_is_warned_of_every_time(client):
    for _ in range(2):
        reply = client.get("/api/predict", params=STAR | {"period": 0.7}).json()
        assert reply["period"] == 0.7 and "these parameters give" in reply["warnings"][0]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"logl": 50}, "perhaps you mean 1.699"),
        ({"teff": 9000}, "teff = 9000 is outside"),
        ({"teff": "nan"}, "teff: input should be a finite number"),
        ({"teff": "6,600"}, "teff: input should be a valid number"),
        ({"z": 0}, "z = 0 is outside"),
        ({"mass": -1e308}, "mass = -1e+308 is outside"),
        ({"feh": -1}, "not both"),
        ({"Teff": 6000}, "Teff: unknown parameter"),
        ({"model": "emulator.npz"}, "model: unknown parameter"),
        ({"bands": "g"}, "sdss_g"),
        ({"mode": "2O"}, "unknown mode"),
        ({"phases": 10**9}, "phases: input should be less than or equal to 2000"),
    ],
)
def test_a_bad_star_is_refused_with_the_cause(client, change, cause):
    reply = client.get("/api/predict", params=STAR | change)
    assert reply.status_code == 422 and cause in reply.json()["detail"]


def test_outside_the_strip_the_reply_says_where_the_strip_is(client):
    reply = client.get("/api/predict", params=STAR | {"teff": 5500}).json()
    assert reply["status"] == "does not pulsate" and "bands" not in reply
    red, blue = reply["pulsating_teff"]
    status = lyrae.predict(**STAR | {"teff": [red - 10, red, blue, blue + 10]}).status
    assert list(status == "ok") == [False, True, True, False]


def test_the_strip_is_where_the_library_has_curves(client):
    strip = client.get("/api/strip", params={"mass": 0.6, "feh": -1, "cells": 40}).json()
    teff, logl = (np.linspace(*strip[name], 81)[1::2] for name in ("teff", "logl"))
    cells = np.array([list(row) for row in strip["rows"]])
    for mode, codes in (("F", ["F", "E"]), ("1O", ["O", "E"])):
        status = lyrae.predict(mass=0.6, feh=-1, teff=teff, logl=logl[:, None], mode=mode, phases=1).status
        assert np.array_equal(np.isin(cells, codes), status == "ok") and np.any(status == "ok")


def test_the_solver_gives_the_library_result_or_its_refusal(submit):
    result = submit("/api/simulate", json=STAR).json()["result"]
    curve = lyrae.simulate(**STAR)
    assert result["source"] == curve.source and result["period"] == pytest.approx(curve.period, rel=1e-6)
    assert result["bands"]["V"]["mag"] == pytest.approx(curve.mag["V"], abs=1e-4)
    refused = submit("/api/simulate", json=STAR | {"logl": 1.5, "teff": 5500})
    assert refused.status_code == 422 and "does not pulsate" in refused.json()["detail"]


def test_batch_accounts_for_every_row_in_both_files(client, submit):
    job = submit("/api/batch", files={"file": ("stars.csv", STARS)}, data={"phases": 20}).json()
    parameters, curves = (
        pd.read_csv(io.BytesIO(client.get(job["files"][name]).content))
        for name in ("parameters.csv", "curves.csv")
    )
    assert list(parameters.status) == ["ok", "ok", "does not pulsate", "logl is not a number", "ok"]
    assert parameters.name[0] == curves.name[0] == "'=cmd()"
    assert parameters.amplitude_V[0] == pytest.approx(lyrae.predict(**STAR).amplitude("V"), abs=1e-6)
    assert list(curves.groupby("row").size()) == [20, 20, 1, 1, 20]
    last = lyrae.predict(mass=0.62, teff=6500, z=0.001, period=0.56, phases=20)
    assert list(curves.I[curves.row == 5]) == pytest.approx(last.mag["I"], abs=ROUNDING)
    assert curves.V[curves.status != "ok"].isna().all()
    assert [row[0] for row in job["result"]["first_refused"]] == [3, 4]


@pytest.mark.parametrize("ending", ["ecsv", "parquet", "fits"])
def test_batch_curves_as_arrays_keep_the_users_own_columns(client, submit, tmp_path, ending):
    table = "id,V,mass,logl,teff,z\n4321000000000000001,15.2,0.65,1.7,6600,0.001\n2,16,0.65,1.5,5500,0.001\n"
    job = submit("/api/batch", files={"file": ("stars.csv", table)}, data={"format": ending}).json()
    path = tmp_path / f"curves.{ending}"
    path.write_bytes(client.get(job["files"][path.name]).content)
    curves = read_table(path)
    assert list(curves["V"][0]) == pytest.approx(lyrae.predict(**STAR, phases=100).mag["V"], abs=ROUNDING)
    assert list(curves["input_V"]) == [15.2, 16] and str(curves["id"][0]) == "4321000000000000001"
    assert list(curves["status"]) == ["ok", "does not pulsate"]


def test_batch_takes_its_own_output_again(client, submit):
    tables = [STARS.replace("name,", "emulator,")]
    for _ in range(2):
        job = submit("/api/batch", files={"file": ("stars.csv", tables[-1])}).json()
        tables.append(client.get(job["files"]["parameters.csv"]).text)
    first, second = (pd.read_csv(io.StringIO(table)) for table in tables[1:])
    assert list(second.period) == pytest.approx(list(first.period), rel=1e-6, nan_ok=True)
    assert first.input_emulator[1] == "overtone" and first.emulator[1] == lyrae.load_emulator().name


def test_twenty_clients_at_once_each_get_their_own_answers(client, submit):
    def one_client(number):
        star = STAR | {"teff": 6400 + 20 * number}
        table = io.StringIO()
        Table([star] * (number + 1)).write(table, format="csv")
        reply = client.get("/api/predict", params=star).json()
        job = submit("/api/batch", files={"file": ("stars.csv", table.getvalue())}).json()
        return star, reply, pd.read_csv(io.BytesIO(client.get(job["files"]["parameters.csv"]).content))

    with ThreadPoolExecutor(20) as clients:
        answers = list(clients.map(one_client, range(20)))
    for number, (star, reply, parameters) in enumerate(answers):
        curve = lyrae.predict(**star)
        assert reply["bands"]["V"]["mag"] == pytest.approx(curve.mag["V"], abs=ROUNDING)
        assert list(parameters.period) == pytest.approx([curve.period] * (number + 1), rel=1e-6)


def test_openapi_describes_the_routes(client):
    description = client.get("/openapi.json").json()
    assert {"/api/predict", "/api/strip", "/api/simulate", "/api/batch", "/api/fit"} <= set(
        description["paths"]
    )
    assert "teff" in [each["name"] for each in description["paths"]["/api/predict"]["get"]["parameters"]]
    assert "multipart/form-data" in description["paths"]["/api/batch"]["post"]["requestBody"]["content"]


@pytest.mark.skipif(not shutil.which("curl"), reason="curl is not installed")
def test_the_manuals_requests_work(server, client, tmp_path):
    (tmp_path / "stars.csv").write_bytes(client.get("/static/stars.csv").content)
    points = pd.read_csv(io.BytesIO(client.get("/api/examples/simulated-lmc-rrab.csv").content))
    for band, rows in points.groupby("band"):
        (tmp_path / band).mkdir()
        np.savetxt(tmp_path / band / "star.dat", rows[["hjd", "mag", "magerr"]], "%.5f")
    requests = re.findall(r"(?m)^curl .*", (Path(__file__).parents[2] / "docs" / "web.md").read_text())
    assert len(requests) == 3
    for request in requests:
        assert "http://127.0.0.1:8000/" in request
        words = [*shlex.split(request.replace("http://127.0.0.1:8000/", server)), "--noproxy", "*", "--fail"]
        reply = json.loads(subprocess.run(words, cwd=tmp_path, capture_output=True, check=True).stdout)
        assert reply.get("state") == "done" or "Ks" in reply["bands"]
