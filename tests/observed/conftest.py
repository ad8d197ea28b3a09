import numpy as np
import pytest


class StarS:
    """An RRab star whose series is known exactly."""

    period = 0.5668
    ratios = np.array([1, 0.516, 0.327, 0.153, 0.104])
    phases = np.array([0, 2.761, 5.719, 2.214, 5.024])

    def mag(self, time):
        angles = 2 * np.pi * np.multiply.outer(np.asarray(time) / self.period % 1, np.arange(1, 6))
        return 15 + 0.3 * np.sin(angles + self.phases) @ self.ratios

    def at(self, time, seed=0, noise=0.02):
        """The columns of a light curve observed at these times."""
        errors = np.random.default_rng(seed).normal(0, noise, len(time))
        return {"time": time, "mag": self.mag(time) + errors, "magerr": np.full(len(time), noise)}

    def observed(self, points=200, seed=0, span=300.0, start=2457000.0):
        return self.at(start + np.sort(np.random.default_rng([seed, 1]).uniform(0, span, points)), seed)


@pytest.fixture
def star():
    return StarS()


@pytest.fixture
def save(tmp_path):
    """Write rows as a text file, and return its path."""

    def write(name, header, *columns, separator=","):
        count = max(len(column) for column in columns if not isinstance(column, str))
        cells = [[column] * count if isinstance(column, str) else column for column in columns]
        lines = [separator.join(map(str, row)) for row in zip(*cells, strict=True)]
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("\n".join([header, *lines] if header else lines) + "\n")
        return path

    return write


@pytest.fixture
def observations(shared_data):
    return shared_data / "observations"
