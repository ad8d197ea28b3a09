"""The `lyrae` command. Each subcommand is a module with `add_arguments(parser)` and `run(args)`."""

import argparse
import os
import signal
import sys
import warnings
from collections.abc import Sequence
from importlib import import_module

from lyrae import __version__
from lyrae.errors import InputError, MissingExtraError

COMMANDS = {
    "predict": "a light curve from stellar parameters, in microseconds",
    "simulate": "a light curve from the hydrodynamic solver",
    "period": "find the periods of observed light curves",
    "fourier": "measure the shapes of observed light curves",
    "fit": "stellar parameters and distances from observed light curves",
    "distance": "the distance of a cluster or galaxy, from many fits",
    "compare": "models with known parameters against observed stars",
    "serve": "the web page",
    "grid": "compute a grid of models, or import another code's",
    "train": "train an emulator on a grid",
    "tune": "search for the best network of the paper's kind",
    "templates": "a library of model light curves",
    "validate": "measure an emulator's errors on models it has not seen",
}


def _parser(words: Sequence[str]) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="lyrae", description="Models and observations of RR Lyrae stars.")
    parser.add_argument("--version", action="version", version=f"lyrae {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        # Only the chosen command is imported, which keeps start-up short.
        if name in words[:1]:
            module = import_module(f"lyrae.cli.{name}")
            module.add_arguments(command)
            command.set_defaults(run=module.run)
    return parser


def _cause(error: Exception) -> str:
    if isinstance(error, OSError) and error.strerror:
        return ": ".join(filter(None, [error.filename and str(error.filename), error.strerror]))
    return str(error)


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command and return its exit status: 0, or 2 for input that cannot be used."""
    words = sys.argv[1:] if argv is None else list(argv)
    try:
        args = _parser(words).parse_args(words or ["--help"])
        import_module("lyrae.cli.paths").check_paths(args)
        with warnings.catch_warnings():
            warnings.simplefilter("default", UserWarning)
            warnings.showwarning = lambda message, *_, **__: print(f"warning: {message}", file=sys.stderr)
            args.run(args)
    except BrokenPipeError:
        # The reader, such as `head`, has what it wanted. Python would fail again on its last flush.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (InputError, MissingExtraError, OSError) as error:
        print(f"lyrae {words[0]}: {_cause(error)}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("interrupted", file=sys.stderr)
        return 130
    return 0


def program() -> int:
    """`main`, with the settings that belong to a whole process."""
    # A batch system's time limit then tidies up as Ctrl-C does.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    return main()
