"""Who may use the server, how much they may ask, and what a refusal says."""

import gzip
import socket
import sys

import numpy as np
import pandas as pd
import pytest
from fastapi.testclient import TestClient

import lyrae
from lyrae.cli import main
from lyrae.emulator.model import Emulator
from lyrae.web.app import create_app
from lyrae.web.limits import Limits

STAR = {"mass": 0.65, "logl": 1.7, "teff": 6600, "z": 0.001}
HEADER, ROW = "mass,logl,teff,z\n", "0.65,1.7,6600,0.001\n"


def small_server(model=None, **limits):
    return TestClient(create_app(model, limits=Limits(**limits)), base_url="http://localhost")


def test_it_listens_on_loopback(server):
    assert server.startswith("http://127.0.0.1:")


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "elsewhere.test"},
        {"Host": "localhost.elsewhere.test"},
        {"Origin": "http://elsewhere.test"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
    ],
)
def test_other_sites_are_refused(client, headers):
    assert client.get("/api/predict", params=STAR, headers=headers).status_code == 403
    assert client.post("/api/simulate", json=STAR, headers=headers).status_code == 403


def test_another_site_may_link_to_the_page_but_not_frame_it(client):
    reply = client.get("/?teff=6500", headers={"Sec-Fetch-Site": "cross-site"})
    assert reply.status_code == 200 and "frame-ancestors 'none'" in reply.headers["Content-Security-Policy"]


def test_an_upload_over_the_limit_is_refused(client):
    reply = client.post("/api/batch", files={"file": ("big.csv", bytes(30_000_001))})
    assert reply.status_code == 413 and "30 MB" in reply.json()["detail"]
    assert client.post("/api/batch", content=iter([b"a"])).status_code == 411


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("empty.csv", b"", "empty.csv: the file holds no data"),
        ("../../book.xlsx", b"PK\x03\x04", "book.xlsx: this is a spreadsheet"),
        ("..", b"a,b\n1,2\n", "the table needs rows with mass"),
        ("\N{GREEK SMALL LETTER PHI}" * 200 + ".csv", b"a,b\n1,2\n", "the table needs rows with mass"),
        ("cut.csv.gz", gzip.compress(ROW.encode() * 99)[:30], "cut.csv.gz: this is not a whole gzip file"),
        ("bomb.gz", gzip.compress(bytes(31_000_000), 1), "bomb.gz, unpacked, is over the limit of 30 MB"),
        ("long.csv", HEADER + ROW * 100_001, "the table has 100,001 rows, and the limit is 100,000"),
        ("curves.csv", HEADER + ROW * 50_001, "the curves would hold 10,000,200 values"),
    ],
    ids=range(8),
)
def test_a_bad_table_is_refused_by_its_own_name(submit, name, content, cause):
    reply = submit("/api/batch", files={"file": (name, content)})
    assert reply.status_code == 422 and reply.json()["detail"].startswith(cause)


def test_a_small_parquet_file_of_very_many_rows_is_refused_unread(submit):
    table = pd.DataFrame(np.zeros((1_000_001, 30), np.int8)).rename(columns=str).to_parquet()
    assert "over the limit" in submit("/api/batch", files={"file": ("a.parquet", table)}).json()["detail"]


def test_a_request_cannot_name_a_file_on_the_server(client, submit, tmp_path):
    (path := tmp_path / "stars.csv").write_text(HEADER + ROW)
    assert "contents" in submit("/api/batch", data={"file": str(path)}).json()["detail"]
    job = submit("/api/batch", files={"file": ("stars.csv", HEADER + ROW)}).json()
    assert client.get(f"/api/jobs/{job['id']}/files/uploads").status_code == 404
    assert client.delete(f"/api/jobs/{job['id']}").status_code == 204
    assert client.get(job["files"]["parameters.csv"]).status_code == 404


def test_a_full_queue_refuses_jobs_but_not_the_sliders_and_cancelling_frees_it():
    with small_server(running_jobs=1, unfinished_jobs=2) as client:
        jobs = [client.post("/api/simulate", json=STAR).headers["Location"] for _ in range(2)]
        refused = client.post("/api/simulate", json=STAR)
        assert refused.status_code == 429 and "2 unfinished jobs" in refused.json()["detail"]
        assert client.get("/api/predict", params=STAR).status_code == 200
        assert [client.get(job).json()["state"] for job in jobs] == ["running", "waiting"]
        assert [client.delete(job).status_code for job in jobs[::-1]] == [204, 204]
        after = client.post("/api/batch?wait=100", files={"file": ("stars.csv", HEADER + ROW)})
        assert after.json()["result"]["statuses"] == {"ok": 1}


def test_a_job_is_stopped_at_its_time_limit_and_old_jobs_make_way():
    with small_server(job_seconds=0.01, kept_jobs=1) as client:
        first, second = (client.post("/api/simulate?wait=100", json=STAR) for _ in range(2))
        assert "stopped at the limit of 0.01 s" in first.json()["detail"]
        assert [client.get(job.headers["Location"]).status_code for job in (first, second)] == [404, 422]


def test_another_emulator_serves_the_sliders_and_the_jobs():
    shipped = lyrae.load_emulator()
    ranges = shipped.metadata["ranges"] | {"teff": [6000, 6500]}
    with small_server(Emulator(shipped.metadata | {"ranges": ranges}, shipped.arrays, "narrow")) as client:
        assert "6000 to 6500" in client.get("/api/predict", params=STAR).json()["detail"]
        job = client.post("/api/batch?wait=100", files={"file": ("stars.csv", HEADER + ROW)}).json()
        assert job["result"]["statuses"] == {"teff is not within 6000 to 6500": 1}


def test_the_command_explains_a_busy_port_and_a_missing_extra(capsys, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as busy:
        assert main(["serve", "--port", str(busy.getsockname()[1])]) == 2
    assert "Try another --port" in capsys.readouterr().err
    monkeypatch.setitem(sys.modules, "bokeh", None)
    assert main(["serve"]) == 2
    assert 'pip install ".[web]"' in capsys.readouterr().err
