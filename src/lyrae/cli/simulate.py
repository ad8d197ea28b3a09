"""`lyrae simulate`"""

import argparse
import sys
import threading

from lyrae.cli.star import add_star_arguments, run_star

add_arguments = add_star_arguments


def run(args: argparse.Namespace) -> None:
    from lyrae.simulation import simulate

    message = "working... (the first run after installing also compiles the solver)"
    notice = threading.Timer(3, print, [message], {"file": sys.stderr})
    notice.start()
    try:
        run_star(args, simulate)
    finally:
        notice.cancel()
