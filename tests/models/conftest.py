from pathlib import Path

import pytest

from lyrae.cli import main


@pytest.fixture(scope="session")
def grids():
    return Path(__file__).parents[2] / "grids"


@pytest.fixture
def run(capsys):
    """Run a command, check its exit status, and return what it printed."""

    def run(*words, status=0):
        assert main([str(word) for word in words]) == status, capsys.readouterr().err
        return capsys.readouterr()

    return run
