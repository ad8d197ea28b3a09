"""Keeping training and validation models apart."""

from dataclasses import replace

import numpy as np

from lyrae.errors import InputError
from lyrae.grid.storage import Grid
from lyrae.star import Outcome


def hold_out(grid: Grid, share: float, seed: int) -> tuple[Grid, Grid]:
    """Split a grid by star into training and validation models."""
    owner = grid.distinct_stars()[1]
    held = np.random.default_rng(seed).permutation(owner.max() + 1)[owner] < share * (owner.max() + 1)
    return grid.select(~held), replace(grid.select(held), sources=({"held_out": share, "sha256": ""},))


def first_models(grid: Grid, count: int) -> Grid:
    """The start of a grid, up to its `count`-th fundamental-mode limit cycle."""
    found = np.cumsum((grid["outcome"] == Outcome.LIMIT_CYCLE) & (grid["mode"] == "F"))
    if not 1 <= count <= found[-1]:
        raise InputError(f"the grid has {found[-1]} fundamental-mode limit cycles to train on, not {count}")
    return grid.select(np.arange(len(grid)) <= np.searchsorted(found, count))


def refuse_overlap(grid: Grid, validation: Grid) -> None:
    if shared := len(set(map(bytes, grid.stars)) & set(map(bytes, validation.stars))):
        raise InputError(
            f"{shared} validation stars are also training stars: make the validation grid with another --seed"
        )
