"""`lyrae train`"""

import argparse
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from lyrae.cli.options import add_seed_argument
from lyrae.cli.paths import ArchiveOutput, Input, add_plot_argument
from lyrae.errors import InputError

if TYPE_CHECKING:
    from lyrae.grid.storage import Grid

HELD_OUT = 0.1


def add_grid_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("grids", nargs="+", type=Path, metavar="GRID", help="folders from `lyrae grid`")
    parser.add_argument(
        "--validation",
        type=Path,
        metavar="GRID",
        help="unseen models that measure errors (default: a tenth held out)",
    )
    parser.add_argument(
        "--models", type=int, metavar="N", help="train on only the first N limit cycles' stars"
    )
    add_seed_argument(parser, "of the weights and of the held-out models")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_grid_arguments(parser)
    parser.add_argument(
        "-o", "--output", type=ArchiveOutput, required=True, metavar="FILE", help="the emulator, FILE.npz"
    )
    parser.add_argument(
        "--recipe", choices=("default", "paper"), default="default", help="paper: Kumar et al. 2023"
    )
    parser.add_argument("--steps", type=int, metavar="N", help="optimiser steps, or the paper's epochs")
    parser.add_argument(
        "--from", dest="start", type=Input, metavar="FILE", help="go on from this emulator, or from 'shipped'"
    )
    add_plot_argument(parser, "validation models, or the paper's learning curves")


def load_grids(args: argparse.Namespace) -> "tuple[Grid, Grid]":
    """The training and the validation models."""
    from lyrae.grid.storage import load_grid
    from lyrae.training.splits import first_models, hold_out, refuse_overlap

    grid = load_grid(args.grids)
    if args.validation:
        validation = load_grid(args.validation)
        refuse_overlap(grid, validation)
    else:
        grid, validation = hold_out(grid, HELD_OUT, args.seed)
    return grid if args.models is None else first_models(grid, args.models), validation


def run(args: argparse.Namespace) -> None:
    from lyrae.cli.validate import print_table
    from lyrae.emulator.model import load_emulator
    from lyrae.training.train import train
    from lyrae.training.validate import validate

    if args.steps is not None and args.steps < 1:
        raise InputError(f"--steps must be at least 1, got {args.steps}")
    if args.recipe == "paper" and args.start:
        raise InputError("--from continues the default recipe only")
    grid, validation = load_grids(args)
    if args.recipe == "paper":
        from lyrae.training.paper import train_paper

        emulator, histories = train_paper(grid, validation, epochs=args.steps, seed=args.seed)
    else:
        start = load_emulator(None if args.start == "shipped" else args.start) if args.start else None
        emulator = train(grid, validation, steps=args.steps, seed=args.seed, start=start)
    emulator.save(args.output)
    print(f"wrote {args.output}", file=sys.stderr)

    bands = tuple(band for band in "VI" if band in emulator.bands) or emulator.bands[:2]
    result = validate(emulator, validation, bands)
    print_table("Validation models, after one best phase shift for each star", result.summary)
    if args.plot:
        from lyrae.plots.canvas import save
        from lyrae.plots.training import plot_learning, plot_validation

        save(plot_learning(histories) if args.recipe == "paper" else plot_validation(result), args.plot)
