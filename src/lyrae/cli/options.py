"""Options that several commands share."""

import argparse

from lyrae.cli.paths import Input


def add_model_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--model",
        type=Input,
        metavar="FILE",
        help="an emulator from `lyrae train` (default: the shipped one)",
    )


def add_seed_argument(parser: argparse.ArgumentParser, meaning: str) -> None:
    parser.add_argument("--seed", type=_seed, default=0, metavar="N", help=f"{meaning} (default 0)")


def _seed(text: str) -> int:
    if not text.isdecimal() or int(text) >= 2**32:
        raise argparse.ArgumentTypeError(f"a seed is a whole number from 0 to {2**32 - 1}, not {text!r}")
    return int(text)


def add_worker_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--workers", type=int, metavar="N", help="local processes (default: one a core)")
    parser.add_argument("--dask", metavar="ADDRESS", help="use the Dask scheduler at this address instead")
