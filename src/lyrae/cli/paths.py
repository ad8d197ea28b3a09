"""Options that name files. Their types let every command check its outputs before it starts work."""

import argparse
from pathlib import Path
from typing import ClassVar

from lyrae.errors import InputError
from lyrae.files import check_writable
from lyrae.tables.writing import ENDINGS


class Input(str):
    """A file to read, or a folder of them."""


class Output(str):
    endings: ClassVar[tuple[str, ...]]


class TableOutput(Output):
    endings = ENDINGS


class FigureOutput(Output):
    endings = (".png", ".pdf", ".svg", ".eps", ".jpg")


class ArchiveOutput(Output):
    endings = (".npz",)


def add_output_argument(parser: argparse.ArgumentParser, meaning: str = "") -> None:
    meaning = meaning or "write .csv, .ecsv, .parquet or .fits (default: print CSV)"
    parser.add_argument("-o", "--output", type=TableOutput, metavar="FILE", help=meaning)


def add_plot_argument(parser: argparse.ArgumentParser, drawing: str) -> None:
    parser.add_argument(
        "--plot", type=FigureOutput, metavar="FILE", help=f"draw {drawing} (.png, .pdf or .svg)"
    )


def check_paths(args: argparse.Namespace) -> None:
    """Refuse an output that cannot be written, or that would replace an input or another output."""
    given = [
        each for value in vars(args).values() for each in (value if isinstance(value, list) else [value])
    ]
    inputs = {Path(path).resolve() for path in given if isinstance(path, Input)}
    outputs: set[Path] = set()
    for path in given:
        if isinstance(path, Output):
            check_writable(path, path.endings)
            target = Path(path).resolve()
            if target in inputs or (target.exists() and inputs.intersection(target.parents)):
                raise InputError(f"{path} is one of the inputs: choose another output")
            if target in outputs:
                raise InputError(f"{path} is named for two outputs: choose another for one")
            outputs.add(target)
