"""The options of every command that works in parallel."""

import argparse


def add_worker_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--workers", type=int, metavar="N", help="local processes (default: one a core)")
    parser.add_argument("--dask", metavar="ADDRESS", help="use the Dask scheduler at this address instead")
