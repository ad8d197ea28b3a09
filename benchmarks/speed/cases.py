"""What is timed. A step is `lyrae ...`, or a function of this package with its arguments.

A word that starts with @ is a file of `inputs`, and GRIDS is the folder of the committed grids.
"""

from typing import NamedTuple

STAR = "--mass 0.66 --logl 1.68 --teff 6550 --feh -1.4"
VALIDATION = "--validation GRIDS/validation"


class Row(NamedTuple):
    job: str
    steps: dict[str, str]  # by interface, or by peer
    tenfold: bool = False  # whether the job is ten times that of the row before


def row(job, python=None, command=None, http=None, peers=(), tenfold=False):
    steps = {"Python": python and f"calls.{python}", "command": command and f"lyrae {command}"}
    steps |= {"HTTP": http and f"web.{http}", **{name: f"peers.{step}" for name, step in dict(peers).items()}}
    return Row(job, {name: step for name, step in steps.items() if step}, tenfold)


def predict():
    def networks(stars):
        return {
            "the paper's networks in NumPy": f"paper_in_numpy {stars}",
            "in Keras": f"paper_in_keras {stars}",
        }

    yield row("1 star", "predict @stars-1 1000", f"predict {STAR}", "predict @stars-1", networks("@stars-1"))
    yield row("1 star, plotted", command=f"predict {STAR} --plot out.png")
    yield row("37,800 stars", "predict @stars-37800 1000", peers=networks("@stars-37800"))
    for count in 100_000, 1_000_000:
        stars, small = f"@stars-{count}", count == 100_000
        http = f"batch {stars} 0 csv" if small else None
        job = f"{count:,} stars to CSV, no curves"
        yield row(job, None, f"predict --table {stars} -o out.csv", http, tenfold=not small)
    for count in 10_000, 100_000, 1_000_000:
        stars, small = f"@stars-{count}", count == 10_000
        command = f"predict --table {stars} --phases 100 -o out.parquet"
        http = f"batch {stars} 100 parquet" if small else None
        yield row(f"{count:,} stars, 100 phases", f"predict {stars} 100", command, http, tenfold=not small)
    for cells in 95, 300:
        yield row(f"the strip in {cells}² cells", http=f"strip {cells}", tenfold=cells == 300)


def simulate():
    yield row("1 star", "simulate @stars-1", f"simulate {STAR}", "simulate @stars-1")
    for count in 10, 100:
        command = f"simulate --table @stars-{count} -o out.csv"
        yield row(f"{count} stars", f"simulate @stars-{count}", command, tenfold=count == 100)


def observed():
    """A label, a file, whether it is ten times the last, and whether it is within the slow peers' reach."""
    for stars, points in (1, 300), (1, 100_000), (1, 1_000_000), (1000, 300), (10_000, 300):
        label = f"{stars:,} star{'s' * (stars > 1)} of {points:,} points"
        yield label, f"@curves-{stars}-{points}", stars * points in (10**6, 3 * 10**6), stars < 10_000


def read():
    for label, file, tenfold, _ in observed():
        yield row(label, f"read {file}", peers={"astropy": f"astropy_read {file}"}, tenfold=tenfold)


def period():
    for label, file, tenfold, with_peers in observed():
        peers = {"nifty-ls": f"nifty_period {file}", "astropy": f"astropy_period {file}"}
        yield row(label, f"period {file}", f"period {file}", None, peers if with_peers else {}, tenfold)


def fourier():
    for label, file, tenfold, _ in observed():
        peers = {"astropy": f"astropy_series {file}"}
        yield row(label, f"fourier {file}", f"fourier {file} --order 5", None, peers, tenfold)
    yield row("37,800 model stars", "model_fourier @stars-37800")


def fit():
    for label, file, tenfold, _ in observed():
        http = f"fit {file}" if file in ("@curves-1-300", "@curves-1-100000") else None
        peers = {"emcee": f"emcee_fit {file}"} if file == "@curves-1-300" else {}
        yield row(label, f"fit {file}", f"fit {file} -o out.csv", http, peers, tenfold)


def distance():
    for count in 10_000, 100_000:
        fits = f"@fits-{count}"
        yield row(f"{count:,} fits", f"distance {fits}", f"distance {fits} --cluster", tenfold=count > 10_000)


def compare():
    for count in 5000, 50_000:
        files = f"@parameters-{count} @catalogue-{count}"
        yield row(f"{count:,} stars", f"compare {files}", f"compare {files} -o out.csv", tenfold=count > 5000)


def templates():
    for count in 100_000, 1_000_000:
        command = f"templates --population {count} -o out.parquet"
        yield row(f"{count:,} stars", command=command, tenfold=count > 100_000)


def grid():
    for count in 20, 200:
        yield row(f"{count} stars", command=f"grid out -n {count} --seed 2718", tenfold=count > 20)


def train():
    for count in 250, 2500:
        command = f"train GRIDS/training {VALIDATION} --models {count} -o out.npz"
        yield row(f"{count:,} models", command=command, tenfold=count > 250)
    epochs = "GRIDS/training 1000"
    yield row(
        "the paper's network, 1000 epochs",
        f"paper_epochs {epochs}",
        peers={"Keras": f"keras_epochs {epochs}"},
    )


def tune():
    for count in 2, 20:
        command = f"tune GRIDS/training {VALIDATION} --models 268 --trials {count} --epochs 200"
        yield row(f"{count} trials of 200 epochs", command=command, tenfold=count > 2)


def validate():
    yield row("1,000 stars", command="validate GRIDS/test")
    yield row("9,800 stars", command="validate GRIDS/training GRIDS/refined-1 GRIDS/refined-2", tenfold=True)


def first_run():
    """These run with nothing compiled, as after installing."""
    yield row("predict", command=f"predict {STAR}")
    yield row("simulate", command=f"simulate {STAR}")
    for name in "period", "fourier", "fit":
        yield row(name, command=f"{name} @curves-1-300")


FEATURES = {
    rows.__name__: rows
    for rows in (
        *(predict, simulate, read, period, fourier, fit, distance, compare),
        *(templates, grid, train, tune, validate, first_run),
    )
}
