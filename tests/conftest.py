import os
from pathlib import Path

import matplotlib
import pytest

from lyrae.cli import main

matplotlib.use("agg")


@pytest.fixture(scope="session")
def shared_data():
    """Other people's observations and model results, which the repository does not hold."""
    folder = Path(os.environ.get("LYRAE_DATA", Path(__file__).parents[2] / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip("the third-party data folder is absent: set LYRAE_DATA")
    return folder


@pytest.fixture(scope="session")
def grids():
    return Path(__file__).parents[1] / "grids"


@pytest.fixture
def run(capsys):
    """Run a command, check its exit status, and return what it printed."""

    def run(*words, status=0):
        assert main([str(word) for word in words]) == status, capsys.readouterr().err
        return capsys.readouterr()

    return run
