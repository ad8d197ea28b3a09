"""The manual's examples run as written, and its links lead somewhere."""

import inspect
import pkgutil
import re
import shlex
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot as plt

import lyrae
from lyrae.cli import main

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# The web page's examples need a server, and run with its tests.
RUNNABLE = [page for page in PAGES if page.stem != "web"]


@pytest.fixture
def observers_folder(tmp_path, monkeypatch):
    """A working folder with simulated files under the names that the examples use."""
    monkeypatch.chdir(tmp_path)
    random, stars = np.random.default_rng(0), []
    for name, teff in {"a": 6500, "b": 6650, "c": 6400}.items():
        time = 2455000 + np.sort(random.uniform(0, 300, 80))
        model = lyrae.predict(mass=0.65, logl=1.68, teff=teff, feh=-1.5, times=time)
        for band, mag in model.mag.items():
            points = {"time": time, "mag": 18.5 + mag + random.normal(0, 0.02, 80), "magerr": 0.02}
            stars.append(pd.DataFrame({"id": name, **points, "band": band}))
    pd.concat(stars).to_csv("cluster.csv", index=False)
    pd.concat(stars[:2]).drop(columns="id").to_csv("star.csv", index=False)
    for points in stars[:2]:
        for folder in Path(points.band[0]), Path("phot", points.band[0]):
            folder.mkdir(parents=True)
            np.savetxt(folder / "OGLE-LMC-RRLYR-00082.dat", points[["time", "mag", "magerr"]], fmt="%.5f")
    listed = {
        "id": "OGLE-LMC-RRLYR-00082",
        "mass": 0.65,
        "logl": 1.68,
        "teff": 6500,
        "ra": 72.5,
        "dec": -69.0,
    }
    pd.DataFrame([listed]).to_csv("parameters.csv", index=False)
    Path("map.csv").write_text("ra,dec,evi\n72.51,-69.01,0.1\n")
    yield
    plt.close("all")


@pytest.mark.parametrize(
    "page", [page for page in RUNNABLE if "```" in page.read_text()], ids=lambda page: page.stem
)
def test_examples_run(page, observers_folder):
    names = {"lyrae": lyrae}
    for language, code in re.findall(r"(?ms)^```(sh|python)\n(.*?)^```", page.read_text()):
        if language == "python":
            exec(code, names)
            continue
        for line in code.replace("\\\n", "").splitlines():
            if line.startswith("lyrae "):
                assert main(shlex.split(line, comments=True)[1:]) == 0, line
            elif line.startswith("printf "):
                subprocess.run(line, shell=True, check=True)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    prose = re.sub(r"(?s)```.*?```", "", page.read_text())
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text())
            assert anchor in [re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings]


def test_the_reference_has_every_public_call_with_its_arguments():
    listed = dict(re.findall(r"`(lyrae\.[\w.]+)(\(.*?\))`", (ROOT / "docs" / "api.md").read_text()))
    assert {f"lyrae.{name}" for name in lyrae.__all__ if name.islower()} <= listed.keys()
    for name, arguments in listed.items():
        signature = inspect.signature(pkgutil.resolve_name(name))
        bare = [
            each.replace(default=each.empty, annotation=each.empty) for each in signature.parameters.values()
        ]
        assert arguments == str(inspect.Signature(bare)), name
