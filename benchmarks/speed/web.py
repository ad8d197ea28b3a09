"""HTTP requests. Each function takes a client and returns the call to time, with its transfers."""

import csv
import re
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import httpx2


@contextmanager
def serving():
    command = [sys.executable, "-m", "lyrae", "serve", "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            address = re.search(r"http://\S+", process.stderr.readline())[0]
            with httpx2.Client(base_url=address, timeout=600, trust_env=False) as client:
                client.get("/api/model")
                yield client
        finally:
            process.terminate()


def finish(client, route, **request):
    """Run a job, fetch its files and delete it."""
    job = client.post(route, params={"wait": 600}, **request).raise_for_status().json()
    for address in job["files"].values():
        client.get(address).raise_for_status()
    client.delete(f"/api/jobs/{job['id']}")


def one_star(path):
    (row,) = csv.DictReader(Path(path).read_text().splitlines())
    return {name: float(value) for name, value in row.items() if name != "id"}


def upload(path):
    return {"file": (Path(path).name, Path(path).read_bytes())}


def predict(client, path):
    star = one_star(path)
    return lambda: client.get("/api/predict", params=star).raise_for_status()


def strip(client, cells):
    query = {"mass": 0.65, "feh": -1.5, "cells": cells}
    return lambda: client.get("/api/strip", params=query).raise_for_status()


def simulate(client, path):
    return lambda: finish(client, "/api/simulate", json=one_star(path))


def batch(client, path, phases, ending):
    return lambda: finish(client, "/api/batch", files=upload(path), data={"phases": phases, "format": ending})


def fit(client, path):
    return lambda: finish(client, "/api/fit", files=upload(path))
