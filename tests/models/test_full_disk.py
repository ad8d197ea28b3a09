"""A write that fails part of the way leaves the earlier file, and nothing else."""

import resource
import signal

import pytest

STAR = ("--mass", 0.65, "--logl", 1.7, "--teff", 6600, "--z", 0.001)


@pytest.mark.parametrize(
    ("words", "name"),
    [
        (("predict", *STAR, "-o"), "curve.csv"),
        (("predict", *STAR, "-o"), "curve.fits"),
        (("predict", *STAR, "--plot"), "curve.png"),
        (("templates", "--population", 100, "-o"), "library.parquet"),
        (("templates", "--population", 100, "-o"), "library.csv"),
    ],
)
def test_the_earlier_result_survives(run, tmp_path, words, name):
    run(*words, tmp_path / name)
    earlier = (tmp_path / name).read_bytes()
    limits, handler = resource.getrlimit(resource.RLIMIT_FSIZE), signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (len(earlier) // 2, limits[1]))
    try:
        run(*words, tmp_path / name, status=2)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, handler)
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [earlier]
