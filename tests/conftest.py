import os
from pathlib import Path

import matplotlib
import pytest

matplotlib.use("agg")


@pytest.fixture(scope="session")
def shared_data():
    """Other people's observations and model results, which the repository does not hold."""
    folder = Path(os.environ.get("LYRAE_DATA", Path(__file__).parents[2] / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip("the third-party data folder is absent: set LYRAE_DATA")
    return folder
