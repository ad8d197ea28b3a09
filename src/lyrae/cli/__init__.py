"""The `lyrae` command. Each subcommand is a module with `add_arguments(parser)` and `run(args)`."""

import argparse
import gc
import os
import sys
import warnings
from collections.abc import Sequence
from importlib import import_module

from lyrae import __version__
from lyrae.cli import interrupts
from lyrae.errors import InputError, MissingExtraError

_STAR = "(--mass X --logl X --teff X --feh X | --table FILE)"
# Each command's main arguments, and what it does.
COMMANDS = {
    "predict": (_STAR, "a light curve from stellar parameters, in microseconds"),
    "simulate": (_STAR, "a light curve from the hydrodynamic solver"),
    "period": ("FILE ...", "find the periods of observed light curves"),
    "fourier": ("FILE ...", "measure the shapes of observed light curves"),
    "fit": ("FILE ...", "stellar parameters and distances from observed light curves"),
    "distance": ("FILE", "the distance of a cluster or galaxy, from many fits"),
    "compare": ("PARAMETERS OBSERVATIONS ...", "models with known parameters against observed stars"),
    "serve": ("", "the web page"),
    "grid": ("FOLDER", "compute a grid of models, or import another code's"),
    "train": ("GRID ... -o FILE.npz", "train an emulator on a grid"),
    "tune": ("GRID ...", "search for the best network of the paper's kind"),
    "templates": ("-o FILE", "a library of model light curves"),
    "validate": ("GRID ...", "measure an emulator's errors on models it has not seen"),
}


def _parser(words: Sequence[str]) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="lyrae",
        description="Models and observations of RR Lyrae stars.",
        epilog="`lyrae COMMAND --help` gives its options.",
    )
    parser.add_argument("--version", action="version", version=f"lyrae {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, (arguments, summary) in COMMANDS.items():
        usage = f"lyrae {name} {arguments} [options]".replace("  ", " ")
        command = commands.add_parser(
            name, help=summary, description=summary, usage=usage, allow_abbrev=False
        )
        # Only the chosen command is imported, which keeps start-up short.
        if name in words[:1]:
            module = import_module(f"lyrae.cli.{name}")
            module.add_arguments(command)
            command.set_defaults(run=module.run, refuse=command.error)
    return parser


def _cause(error: Exception) -> str:
    if isinstance(error, OSError) and error.strerror:
        return ": ".join(filter(None, [error.filename and str(error.filename), error.strerror]))
    return str(error)


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command and return its exit status: 0, 2 for unusable input, or 130 if interrupted."""
    words = sys.argv[1:] if argv is None else list(argv)
    try:
        args, unknown = _parser(words).parse_known_args(words or ["--help"])
        if unknown:
            args.refuse(f"unrecognized arguments: {' '.join(unknown)}")
        # It brings NumPy, which `lyrae --help` can do without.
        from lyrae.cli.paths import check_paths

        check_paths(args)
        with warnings.catch_warnings():
            warnings.simplefilter("default", UserWarning)
            warnings.showwarning = lambda message, *_, **__: print(f"warning: {message}", file=sys.stderr)
            args.run(args)
        sys.stdout.flush()
    except BrokenPipeError:
        # The reader, such as `head`, has what it wanted. Python would fail again on its last flush.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (Exception, KeyboardInterrupt) as error:
        if interrupts.arrived or isinstance(error, KeyboardInterrupt):
            interrupts.acknowledge()
            return interrupts.STATUS
        if not isinstance(error, InputError | MissingExtraError | OSError):
            raise
        print(f"lyrae {words[0]}: {_cause(error)}", file=sys.stderr)
        return 2
    return 0


def program() -> int:
    """`main`, with the settings that belong to a whole process."""
    interrupts.watch()
    # Printed tables are the same as written ones, whatever the locale.
    sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
    # Imports make many lasting objects, and searching them for garbage is much of a short command's time.
    gc.set_threshold(500_000)
    status = main()
    gc.freeze()
    return status
