"""`lyrae predict`"""

import argparse

from lyrae.cli.options import add_model_argument
from lyrae.cli.star import add_star_arguments, option, run_star
from lyrae.request import ERRORS


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_star_arguments(parser)
    errors = parser.add_argument_group("errors of the inputs, which give a band around the curve")
    for name in ERRORS:
        errors.add_argument(
            option(name), type=float, metavar="X", help=f"of {option(name.removesuffix('_err'))}"
        )
    add_model_argument(parser)


def run(args: argparse.Namespace) -> None:
    from lyrae.emulator.model import load_emulator
    from lyrae.prediction import predict

    run_star(args, predict, model=load_emulator(args.model), **{name: getattr(args, name) for name in ERRORS})
