"""What each convection setting buys on field RRab stars that did not choose it.

python benchmarks/convection.py solver          each fixed setting, computed directly (minutes)
python benchmarks/convection.py emulator        the shipped emulator, convection fixed and free
python benchmarks/convection.py choose FILE     the best settings on the choosing half, for an emulator
"""

import sys

import numpy as np
from field_shapes import BANDS, SHIFTS, load_halves, residuals
from scipy.optimize import differential_evolution

import lyrae
from lyrae.parallel import ordered_map
from lyrae.pulsation.model import Model
from lyrae.star import BEST_CONVECTION, Star

DEFAULT = tuple(BEST_CONVECTION.values())
SETTINGS = {
    "RSP set A": (0.25, 0, 1.5, 0, 0, 1),
    "RSP set B": (0.5, 1, 1.5, 0, 0, 1),
    "RSP set D": (0.7, 1, 1.5, 1, 0.01, 1),
    "best with RSP's convective flux": (0.81, 2.0, 1.65, 0, 0, 1),
    "default": DEFAULT,
    "default with turbulent pressure": (*DEFAULT[:3], 0.5, 0, DEFAULT[5]),
    "default with turbulent flux": (*DEFAULT[:4], 0.01, DEFAULT[5]),
    "best shape, whatever the colours": (0.39, 4.8, 3.35, 0, 0, 0.35),
}
# A miss of 0.1 mag in V - I counts like 0.04 mag of residual.
COLOUR_WEIGHT = 0.4


def named(settings):
    return dict(zip(BEST_CONVECTION, settings, strict=True))


def misfit(star, curves):
    return residuals(star, np.reshape([curves.mag[band] for band in BANDS], (len(BANDS), -1, SHIFTS)))


def with_solver(task):
    """Scan the temperature at the zero-age mass, then try the other masses around the best one."""
    star, settings = task

    def attempt(mass, teff):
        mass, teff = np.broadcast_arrays(mass, teff)
        # The period hardly depends on convection, so the emulator can give the luminosity that matches it.
        logl = lyrae.predict(mass=mass, teff=teff, period=star.period, feh=star.feh, mode="F").star["logl"]
        curves = lyrae.simulate(
            mass=mass, logl=logl, teff=teff, feh=star.feh, mode="F", phases=SHIFTS, **named(settings)
        )
        return np.column_stack([*misfit(star, curves), teff.ravel()])

    scan = attempt(star.masses[2], np.arange(6250, 7100, 130))
    best = scan[scan[:, 0].argmin(), 2]
    tried = np.vstack([scan, attempt(star.masses[[0, 3], None], best + np.array([-65, 0, 65]))])
    return tried[tried[:, 0].argmin()]


def red_edge(settings):
    """The coolest temperature, to 20 K, at which a typical star's fundamental mode is excited."""
    for teff in range(6600, 5200, -20):
        if Model(Star(0.65, 1.68, teff - 20, 0.001, 0.2464, *settings)).linear_modes["F"].growth < 0:
            return teff
    return np.nan


def with_emulator(star, convection, model=None, colour_weight=0.0):
    """The best residual, its colour miss and its cost, over masses, temperatures and rows of `convection`."""
    settings = named(np.atleast_2d(convection).T[:, :, None, None])
    grid = {
        "mass": star.masses[:, None],
        "teff": np.arange(6000, 7200, 25),
        "feh": star.feh,
        "period": star.period,
    }
    rms, colour = misfit(star, lyrae.predict(**grid, **settings, mode="F", phases=SHIFTS, model=model))
    cost = np.minimum(np.hypot(rms, colour_weight * np.nan_to_num(colour)), 0.2)
    return rms[cost.argmin()], colour[cost.argmin()], cost.min()


def main(task, *files):
    halves = load_halves()
    if task == "solver":
        print("settings: median residual, median V - I observed minus model, red edge")
        for name, settings in SETTINGS.items():
            fits = list(ordered_map(with_solver, [(star, settings) for star in halves["reporting"]]))
            rms, colour, _ = np.nanmedian(fits, axis=0)
            print(f"{name} {settings}: {rms:.4f}, {colour:+.3f}, {red_edge(settings)} K", flush=True)
        return
    emulator = lyrae.load_emulator(*files)
    ranges = [emulator.ranges[name] for name in BEST_CONVECTION]
    if task == "choose":

        def cost(settings):
            return np.mean(
                [np.log(with_emulator(s, settings, emulator, COLOUR_WEIGHT)[2]) for s in halves["choosing"]]
            )

        print(
            named(
                differential_evolution(cost, ranges, popsize=5, maxiter=35, polish=False, seed=0).x.round(3)
            )
        )
        return
    free = np.reshape(
        np.meshgrid(*(np.unique(np.linspace(*ends, 7)) for ends in ranges)), (len(ranges), -1)
    ).T
    for name, convection in {"default": DEFAULT, "free for each star": free}.items():
        for half, stars in halves.items():
            rms, colour, _ = np.median([with_emulator(star, convection, emulator) for star in stars], axis=0)
            print(f"convection {name}, {len(stars)} {half} stars: residual {rms:.4f}, V - I {colour:+.3f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
