"""`lyrae tune`"""

import argparse
from pathlib import Path

from lyrae.cli.paths import add_output_argument, add_plot_argument
from lyrae.cli.train import add_grid_arguments, load_grids
from lyrae.errors import InputError

BEST_SHOWN = 10


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_grid_arguments(parser)
    parser.add_argument(
        "--study",
        type=Path,
        default=Path("tune.db"),
        metavar="FILE",
        help="keeps the trials, for resuming (tune.db)",
    )
    parser.add_argument("--trials", type=int, default=100, metavar="N", help="networks to try (default 100)")
    parser.add_argument("--epochs", type=int, default=1000, metavar="N", help="for each trial (default 1000)")
    add_output_argument(parser, "write every trial as a table")
    add_plot_argument(parser, "the best trials' learning curves")


def run(args: argparse.Namespace) -> None:
    from lyrae.cli.validate import print_table
    from lyrae.tables import write_table
    from lyrae.training.tune import tune

    if min(args.trials, args.epochs) < 1:
        raise InputError("--trials and --epochs must be at least 1")
    table, histories = tune(
        *load_grids(args), args.study, trials=args.trials, epochs=args.epochs, seed=args.seed
    )
    print_table(f"The best of {len(table)} trials", table[:BEST_SHOWN])
    if args.output:
        write_table(table, args.output)
    if args.plot:
        from lyrae.plots.canvas import save
        from lyrae.plots.training import plot_learning

        labels = []
        for row in table[:BEST_SHOWN]:
            widths = "-".join(str(row[f"width_{layer + 1}"]) for layer in range(row["layers"]))
            labels.append(f"{row['rank']}: {widths} {row['activation']}")
        save(plot_learning(dict(zip(labels, histories, strict=False))), args.plot)
