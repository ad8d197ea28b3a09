"""Choose stars to add to a grid: the more often, the larger an emulator's error on unseen models there.

python scripts/choose_refinements.py EMULATOR.npz STARS.csv COUNT SEED
"""

import sys

import numpy as np
from astropy.table import Table

from lyrae.emulator.model import load_emulator
from lyrae.emulator.screen import OK
from lyrae.grid.design import Design
from lyrae.star import MODES, Star

CANDIDATES = 2**17
# Caps the pull of the wildest places, where more models would not help.
LARGEST_ERROR = 0.03


def main(model, output, count, seed):
    emulator, stars = load_emulator(model), np.array(Design(seed=int(seed)).stars(CANDIDATES))
    verdicts = [emulator.screen(stars, np.array([mode], np.int8)) for mode in range(len(MODES))]
    weights = sum((each.status == OK) * np.minimum(each.error, LARGEST_ERROR) for each in verdicts)
    chosen = np.random.default_rng(int(seed)).choice(
        CANDIDATES, int(count), replace=False, p=weights / weights.sum()
    )
    varied = np.ptp(stars, axis=0) > 0
    Table(stars[chosen][:, varied], names=np.array(Star._fields)[varied]).write(output, overwrite=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
