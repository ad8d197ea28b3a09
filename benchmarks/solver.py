"""The solver against MESA-RSP, the Marconi models and plain integration, and what it costs.

python benchmarks/solver.py [rsp] [marconi] [plain] [traps] [maximum] [cost]
"""

import json
import sys
import time

import numpy as np
import pandas as pd
from common import DATA
from threadpoolctl import threadpool_limits

from lyrae.constants import DAY, KM
from lyrae.grid.design import Design
from lyrae.photometry.bolometric import magnitudes
from lyrae.pulsation.cycle import LUMINOSITY
from lyrae.pulsation.envelope import SolverError
from lyrae.pulsation.model import Model, resample
from lyrae.star import BEST_CONVECTION, Outcome, Star, feh_of

REFERENCE = DATA / "reference"
SET_A_STAR = Star(0.65, np.log10(50), 6600, 0.0004, 0.2496)
SETS = {
    "default": tuple(BEST_CONVECTION.values()),
    "A": (0.25, 0, 1.5, 0, 0, 1),
    "B": (0.5, 1, 1.5, 0, 0, 1),
    "C": (0.4, 0, 1.5, 1, 0.01, 1),
    "D": (0.7, 1, 1.5, 1, 0.01, 1),
}
PLAIN_CYCLES = 2000


def bolometric_amplitude(cycle):
    return np.ptp(2.5 * np.log10(cycle.track[:, LUMINOSITY]))


def band_curve(star, result, band):
    return magnitudes([band], *resample(result, 1000)[:2], star.mass, feh_of(star.z, star.y))[band]


def rsp_star(run):
    convection = run.alfam, run.gammar, run.alfa, run.alfap, run.alfat
    return Star(run.M, np.log10(run.L), run.Teff, run.Z, 1 - run.X - run.Z, *convection)


def rsp():
    print("Ratios to MESA-RSP")
    known = json.loads((REFERENCE / "rsp_rrlyr_limit_cycle_setA/summary.json").read_text())
    result = Model(SET_A_STAR).settle("F")
    print(
        f"set A cycle: period {result.period / known['period_d']:.4f},",
        f"amplitude {bolometric_amplitude(result) / known['bolometric_amplitude_mag']:.3f},",
        f"radius range {np.ptp(resample(result, 1000)[1]) / known['photospheric_radius_range_Rsun']:.3f}",
    )
    linear = Model(SET_A_STAR._replace(logl=np.log10(60), teff=6500)).linear_modes
    for (name, mode), (_, period, growth) in zip(
        linear.items(), np.loadtxt(REFERENCE / "rsp_rrlyr_linear/LINA_period_growth.data"), strict=False
    ):
        print(f"linear {name}: period {mode.period / DAY / period:.4f}, growth {mode.growth / growth:.3f}")

    folder = REFERENCE / "rsp_rrlyr_more_cycles"
    for run in pd.read_csv(folder / "kepler_band_runs.csv").itertuples():
        star = rsp_star(run)
        result = Model(star).settle("F")
        print(
            f"Kp run {run.Teff} K, alfam {run.alfam}, gammar {run.gammar}, alfat {run.alfat}:",
            result.outcome,
            end="",
        )
        if len(result.track):
            amplitude = np.ptp(band_curve(star, result, "Kp"))
            print(
                f", period {result.period / run.period_d:.4f}, amplitude {amplitude / run.amplitude_Kp:.3f}",
                end="",
            )
        print()

    # RSP adds turbulent pressure and flux to a finished envelope, which then swells and cools.
    run, cycle = pd.read_csv(folder / "vi_band_runs.csv").iloc[0], pd.read_csv(folder / "model_000_cycle.csv")
    actual_teff = np.interp(np.arange(200) / 200, cycle.phase, cycle.Teff, period=1).mean()
    for label, teff in {"its input Teff": run.Teff, "its cycle's mean Teff": actual_teff}.items():
        star = rsp_star(run)._replace(teff=teff)
        result = Model(star).settle("F")
        v, i = (np.ptp(band_curve(star, result, band)) / run[f"amplitude_{band}"] for band in "VI")
        swing = np.ptp(resample(result, 1000)[1]) / (run.R_max - run.R_min)
        print(
            f"model 000 at {label}, {teff:.0f} K: period {result.period / run.period_d:.4f},",
            f"amplitude V {v:.3f}, I {i:.3f}, radius range {swing:.3f}",
        )


def marconi():
    models = pd.read_csv(REFERENCE / "marconi_das_rows/rrab_267.csv").iloc[::3]
    for name in "A", "default":
        ratios = []
        for row in models.itertuples():
            result = Model(Star(row.M, row.logL, row.Teff, row.Z, 1 - row.X - row.Z, *SETS[name])).settle("F")
            if result.outcome == Outcome.LIMIT_CYCLE:
                ratios.append(result.period / 10**row.logP)
        print(
            f"Marconi, set {name}: period ratio {np.median(ratios):.4f},",
            f"median of {len(ratios)} in {len(models)}",
        )


def integrate_plainly(advance, state, cycles):
    """Every cycle's amplitude."""
    amplitudes = []
    for _ in range(cycles):
        cycle = advance(state)
        state = cycle.end
        amplitudes.append(bolometric_amplitude(cycle))
    return np.array(amplitudes)


def plain():
    print(f"Amplitudes: accelerated, after {PLAIN_CYCLES} plain cycles, and with twice the steps")
    design = Design({"teff": (6250, 7200)}, horizontal_branch=1, seed=11)
    stars = (star._replace(**dict(zip(BEST_CONVECTION, SETS[name], strict=True))) for star, name in zip(
        design.stars(100), list(SETS) * 20, strict=True))  # fmt: skip
    rows = []
    for star in stars:
        model = Model(star)
        for mode in "1O", "F":
            started = time.process_time()
            result = model.settle(mode)
            if result.outcome == Outcome.LIMIT_CYCLE:
                seconds = time.process_time() - started
                advance = model.cycle_map(mode)
                start = advance.kicked((30 if mode == "F" else 20) * KM)
                amplitudes = integrate_plainly(advance, start, PLAIN_CYCLES)
                # Plain integration is charged only until it stays within 0.005 mag of its final amplitude.
                needed = np.flatnonzero(np.abs(amplitudes - amplitudes[-1]) > 0.005).max() + 2
                amplitude = bolometric_amplitude(result)
                doubled = bolometric_amplitude(model.settle(mode, steps=600)) / amplitude
                rows.append(
                    (star.teff, star.mixing_length, mode, amplitude, amplitudes[-1] - amplitude, doubled)
                )
                rows[-1] += (result.cycles, needed, seconds)
                break
        if len(rows) == 12:
            break
    names = "teff", "alfa", "mode", "amplitude", "plain_minus", "doubled", "cycles", "plain_cycles", "seconds"
    print(pd.DataFrame(rows, columns=names).round(4).to_string(index=False))


def traps():
    """Stars on which extrapolation alone finds a cycle, or a state of rest, that the star would leave."""
    for teff, kicked, kick in (7200, "F", 35), (6500, "1O", 10), (6600, "F", 10):
        model = Model(SET_A_STAR._replace(teff=teff))
        results = {mode: model.settle(mode, kick=kick * KM) for mode in ("F", "1O")}
        stable = next(mode for mode, result in results.items() if result.outcome == Outcome.LIMIT_CYCLE)
        first, later = model.cycle_map(kicked), model.cycle_map(stable)
        cycle = first(first.kicked(kick * KM))
        for _ in range(5 * PLAIN_CYCLES):
            # The maps differ only in where they cut, and a cut needs its mode to be present.
            swing = cycle.end - model.envelope.rest
            cycle = (later if abs(later.amplitude(swing)) > abs(first.amplitude(swing)) else first)(cycle.end)
        print(
            f"{teff} K, kicked in {kicked}:",
            *(f"{mode} {result.outcome};" for mode, result in results.items()),
            f"accelerated {results[stable].period:.4f} d, {bolometric_amplitude(results[stable]):.4f} mag;",
            f"plain {cycle.period / DAY:.4f} d, {bolometric_amplitude(cycle):.4f} mag",
        )


def maximum():
    """How firmly the solver itself fixes maximum light, against a twin that differs mostly in ripples."""
    shifts = []
    for star in Design({"teff": (6250, 7000)}, seed=13).stars(64):
        twins = star, star._replace(teff=star.teff + 10)
        results = [Model(twin).settle("F") for twin in twins]
        if all(result.outcome == Outcome.LIMIT_CYCLE for result in results):
            first, second = (band_curve(*pair, "V") for pair in zip(twins, results, strict=True))
            lag = np.fft.irfft(np.fft.rfft(first) * np.fft.rfft(second).conj()).argmax()
            shifts.append(((first.argmin() - second.argmin() - lag) / len(first) + 0.5) % 1 - 0.5)
    print(
        f"Of {len(shifts)} pairs 10 K apart, {np.mean(np.abs(shifts) < 0.005):.0%} peak within 0.005 cycles"
    )


def cost():
    print("Medians for converged fundamental models, static model and stability test included")
    Model(Star(0.65, 1.7, 6600, 0.001, 0.25, *SETS["D"])).settle("F")  # Loads the kernels.
    for name, settings in SETS.items():
        ranges = {key: (value, value) for key, value in zip(BEST_CONVECTION, settings, strict=True)}
        rows, lost = [], 0
        for star in Design(ranges | {"teff": (6100, 7100)}, seed=12).stars(32):
            started = time.process_time()
            try:
                model = Model(star)
            except SolverError:
                lost += 1
                continue
            built = time.process_time()
            result = model.settle("F")
            ended = time.process_time()
            lost += result.outcome in (Outcome.FAILED, Outcome.UNSETTLED)
            if result.outcome == Outcome.LIMIT_CYCLE:
                rows.append((ended - started, result.cycles, 1000 * (ended - built) / result.cycles))
        seconds, cycles, per_cycle = np.median(rows, axis=0)
        print(
            f"{name}: {seconds:.2f} s, {cycles:.0f} cycles, {per_cycle:.1f} ms a cycle;",
            f"{len(rows)} models, {lost} failed or unsettled",
        )


if __name__ == "__main__":
    with threadpool_limits(1):
        for part in rsp, marconi, plain, traps, maximum, cost:
            if part.__name__ in sys.argv[1:] or len(sys.argv) == 1:
                part()
