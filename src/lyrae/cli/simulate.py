"""`lyrae simulate`"""

import argparse

from lyrae.cli.star import add_star_arguments, run_star

add_arguments = add_star_arguments


def run(args: argparse.Namespace) -> None:
    from lyrae.simulation import simulate

    run_star(args, simulate)
