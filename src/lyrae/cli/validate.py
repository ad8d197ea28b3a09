"""`lyrae validate`"""

import argparse
from pathlib import Path
from typing import Any

from lyrae.cli.options import add_model_argument
from lyrae.cli.paths import TableOutput, add_output_argument, add_plot_argument

WORST_SHOWN = 3


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("grids", nargs="+", type=Path, metavar="GRID", help="folders from `lyrae grid`")
    add_model_argument(parser)
    parser.add_argument("--bands", help="comma-separated (default V,I)")
    add_output_argument(parser, "write the statistics as a table")
    parser.add_argument("--each", type=TableOutput, metavar="FILE", help="write a row for each model")
    add_plot_argument(parser, "good, typical and worst models")


def print_table(title: str, table: Any) -> None:
    formats = {name: "{:.4g}".format for name in table.colnames if table[name].dtype.kind == "f"}
    print(f"{title}\n{table.to_pandas().to_string(index=False, formatters=formats)}\n")


def run(args: argparse.Namespace) -> None:
    from lyrae.emulator.model import load_emulator
    from lyrae.grid.storage import load_grid
    from lyrae.photometry.bands import band_names
    from lyrae.tables import write_table
    from lyrae.training.validate import validate

    emulator, grid = load_emulator(args.model), load_grid(args.grids)
    shared = [band for band in emulator.bands if band in grid.available]
    band_names([emulator.reference_band], shared)
    bands = band_names(args.bands or [band for band in "VI" if band in shared] or shared, shared)
    result = validate(emulator, grid, bands)
    print_table("Curves, after one best phase shift for each star", result.summary)
    print_table("Domain guard", result.guard)
    worst = result.models[result.models.argsort(f"mse_{bands[0]}", reverse=True)[:WORST_SHOWN]]
    varied = [name for name in worst.colnames if name == "mode" or len(set(result.models[name])) > 1]
    print_table("Worst models", worst[varied])
    for table, path in (result.summary, args.output), (result.models, args.each):
        if path:
            write_table(table, path)
    if args.plot:
        from lyrae.plots.canvas import save
        from lyrae.plots.training import plot_validation

        save(plot_validation(result), args.plot)
