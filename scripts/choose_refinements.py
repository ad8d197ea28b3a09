"""Choose stars to add to a grid, where its emulator errs most.

    python scripts/choose_refinements.py STARS.csv COUNT SEED VALIDATION_GRID GRID...

The validation models are too few to map the error. Two emulators that differ only in their seed disagree
where it is large, and they can be asked anywhere. The script prints how well the two measures agree.
"""

import sys

import numpy as np
from astropy.table import Table

from lyrae.emulator.screen import OK
from lyrae.grid.design import Design
from lyrae.grid.storage import load_grid
from lyrae.star import MODES, Star
from lyrae.training.score import curve_errors
from lyrae.training.targets import spline_values, stars_of
from lyrae.training.train import train

CANDIDATES = 2**17
STEPS = 3000
# Caps the pull of the wildest places, where more models would not help.
LARGEST_WEIGHT = 0.04


def disagreement(emulators, stars, mode):
    """The rms difference in V, and whether either emulator gives the star a curve."""
    screened = [emulator.screen(stars, np.array([mode], np.int8)) for emulator in emulators]
    first, second = (e.splines(s.features, mode, ("V",))[0] for e, s in zip(emulators, screened, strict=True))
    difference = np.sqrt(np.mean(spline_values(first - second) ** 2, axis=1))
    return difference, np.any([each.status == OK for each in screened], axis=0)


def main(output, count, seed, validation, *grids):
    grid, validation = load_grid(grids), load_grid(validation)
    emulators = [train(grid, validation, steps=STEPS, seed=each) for each in (1, 2)]
    unseen = validation.select((validation["outcome"] == "limit cycle") & (validation["mode"] == MODES[0]))
    measures = (
        curve_errors(emulators[0], unseen, ["V"]).mse["V"],
        disagreement(emulators, stars_of(unseen), 0)[0],
    )
    print(
        f"validation MSE {measures[0].mean():.2e}; log correlation {np.corrcoef(np.log(measures))[0, 1]:.2f}"
    )

    stars = np.array(Design(seed=int(seed)).stars(CANDIDATES))
    weights = np.sum(
        [np.prod(disagreement(emulators, stars, mode), axis=0) for mode in range(len(MODES))], axis=0
    )
    weights = np.minimum(weights, LARGEST_WEIGHT) ** 1.3
    chosen = np.random.default_rng(int(seed)).choice(
        CANDIDATES, int(count), replace=False, p=weights / weights.sum()
    )
    Table(stars[chosen, :7], names=Star._fields[:7]).write(output, overwrite=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
