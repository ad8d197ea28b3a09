"""Time and peak memory of every feature through Python, the command line and HTTP, beside its peers.

    python benchmarks/speed [FEATURE ...] [--inputs FOLDER]

It prints the table of docs/accuracy.md, and needs Linux, a quiet machine and 10 GB of disk. It fails if ten
times the job takes over fifteen times the time or memory.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

BENCHMARKS = Path(__file__).resolve().parents[1]
# Caches and the FFT's logarithm make ten times the job cost a little more than ten times as much.
LARGEST_GROWTH = 15
SHORT_COMMAND = 3.0


def spawn(words, **settings):
    """Run a Python module in an empty folder. Return its output, its seconds, and its largest process's MB.

    A child's peak starts from its parent's size, so this process imports nothing heavy.
    """
    environment = os.environ | {"PYTHONPATH": str(BENCHMARKS)} | settings
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile("w+") as errors:
        start = time.perf_counter()
        process = subprocess.Popen(
            [sys.executable, "-m", *words], cwd=folder, env=environment, stdout=subprocess.PIPE, stderr=errors
        )
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            errors.seek(0)
            sys.exit(f"{' '.join(words)} failed:\n{errors.read()[-2000:]}")
        return output, time.perf_counter() - start, usage.ru_maxrss * 1024 / 1e6


def expand(word, inputs):
    if not word.startswith("@"):
        return word.replace("GRIDS", str(BENCHMARKS.parent / "grids"))
    path = inputs / f"{word[1:]}.csv"
    if not path.exists():
        spawn(["speed.child", "inputs.make", str(path)])
    return str(path)


def measure(step, inputs, cold):
    """Seconds and MB. A command's time includes its start-up, and a call's does not."""
    words = [expand(word, inputs) for word in step.split()]
    if cold:
        with tempfile.TemporaryDirectory() as cache:
            return spawn(words, NUMBA_CACHE_DIR=cache)[1:]
    if words[0] != "lyrae":
        output, _, memory = spawn(["speed.child", *words])
        return float(output.split()[-1]), memory
    first = spawn(words)[1:]
    return min(first, spawn(words)[1:], spawn(words)[1:]) if first[0] < SHORT_COMMAND else first


def cell(seconds, memory):
    unit, scale = ("s", 1) if seconds >= 0.1 else ("ms", 1e3) if seconds >= 1e-4 else ("µs", 1e6)
    value = seconds * scale
    return f"{value:.{0 if value >= 10 else 1 if value >= 1 else 2}f} {unit}, {round(memory, -1):.0f} MB"


def report(feature, rows, inputs):
    """Print a feature's rows, and return the cases that grew faster than the job."""
    too_steep, before = [], {}
    for row in rows:
        found = {name: measure(step, inputs, feature == "first_run") for name, step in row.steps.items()}
        ours = {name: found.pop(name, None) for name in ("Python", "command", "HTTP")}
        ours_in_python, _ = ours["Python"] or (0, 0)
        peers = [
            f"{name}: {cell(*cost)} ({float(f'{cost[0] / ours_in_python:.2g}'):g}x)"
            for name, cost in found.items()
        ]
        cells = [cell(*cost) if cost else "" for cost in ours.values()]
        print(
            f"| {feature.replace('_', ' ')} | {row.job} | {' | '.join(cells)} | {'; '.join(peers)} |",
            flush=True,
        )
        for name, cost in ours.items():
            if row.tenfold and cost and before[name]:
                growth = max(now / then for now, then in zip(cost, before[name], strict=True))
                too_steep += [f"{feature}, {row.job}, {name}: {growth:.0f} times"] * (growth > LARGEST_GROWTH)
        before = ours
    return too_steep


def main():
    from cases import FEATURES

    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("features", nargs="*", metavar="FEATURE", help=f"any of {', '.join(FEATURES)}")
    parser.add_argument("--inputs", type=Path, help="keep the input files here for another run")
    args = parser.parse_args()
    if unknown := set(args.features) - set(FEATURES):
        parser.error(f"unknown feature {unknown.pop()}")
    print(f"{len(os.sched_getaffinity(0))} cores, load average {os.getloadavg()[0]:.1f}\n")
    print("| feature | job | Python | command | HTTP | peers, and their time over our Python call's |")
    print("|---" * 6 + "|")
    with tempfile.TemporaryDirectory() as scratch:
        inputs = (args.inputs or Path(scratch)).resolve()
        inputs.mkdir(exist_ok=True)
        # This compiles everything, so that only the first-run rows pay for that.
        for step in (
            "lyrae fit @curves-1-300",
            "lyrae fourier @curves-1-300",
            "lyrae simulate --table @stars-1",
        ):
            spawn([expand(word, inputs) for word in step.split()])
        steep = [
            case for name in args.features or FEATURES for case in report(name, FEATURES[name](), inputs)
        ]
    if steep:
        sys.exit("\n".join(["These grew faster than the job:", *steep]))


main()
