"""What `predict` and `simulate` share: a star's options, and how its result is written."""

import argparse
import sys
from collections.abc import Callable
from typing import Any

import numpy as np

from lyrae.cli.paths import Input, add_output_argument, add_plot_argument
from lyrae.curve import Curve
from lyrae.errors import InputError
from lyrae.files import replacing
from lyrae.photometry.bands import BANDS
from lyrae.request import NUMBERS
from lyrae.tables import holds_arrays, write_table

HELP = {
    "mass": "solar masses",
    "logl": "log10 of the luminosity in solar units",
    "teff": "effective temperature, K",
    "z": "metal mass fraction",
    "feh": "[Fe/H], instead of --z",
    "x": "hydrogen mass fraction",
    "y": "helium mass fraction (default 0.245 + 1.4 Z)",
    "alpha_fe": "[alpha/Fe] (default 0.3 below [Fe/H] = -1, falling to 0 at solar)",
    "period": "days; fixes whichever of --mass, --logl and --teff is left out",
    "eddy_viscosity": "MESA-RSP's alfam",
    "radiative_cooling": "MESA-RSP's gammar",
    "mixing_length": "MESA-RSP's alfa",
    "turbulent_pressure": "MESA-RSP's alfap",
    "turbulent_flux": "MESA-RSP's alfat",
    "convective_flux": "MESA-RSP's alfac",
}


BANDS_HELP = f"comma-separated (default V,I), from {' '.join(BANDS)}"


def option(name: str) -> str:
    return "--" + name.replace("_", "-")


def add_star_arguments(parser: argparse.ArgumentParser) -> None:
    star = parser.add_argument_group("the star")
    for name in NUMBERS:
        star.add_argument(option(name), type=float, metavar="X", help=HELP[name])
    star.add_argument("--mode", help="F or 1O (default: F where its cycle is stable, else 1O)")
    star.add_argument(
        "--table", type=Input, metavar="FILE", help="many stars, in columns named like these options"
    )
    result = parser.add_argument_group("the result")
    result.add_argument("--bands", default="V,I", help=BANDS_HELP)
    result.add_argument("--phases", type=int, default=1000, metavar="N", help="even phases (default 1000)")
    result.add_argument("--physical", action="store_true", help="add radial velocity, radius and temperature")
    add_output_argument(parser)
    add_plot_argument(parser, "the curves, or a table's amplitudes against period")


def _write_numbers(columns: dict[str, np.ndarray], target: Any) -> None:
    """One star's CSV. Importing the table libraries would take longer than the rest of the command."""
    np.savetxt(
        target, np.rec.fromarrays(list(columns.values())), "%s", ",", header=",".join(columns), comments=""
    )


def _run_table(args: argparse.Namespace, compute: Callable[..., Curve], options: dict[str, Any]) -> None:
    from lyrae.curve import FEWEST_PHASES_FOR_MEANS
    from lyrae.star_table import predict_table

    if args.phases < FEWEST_PHASES_FOR_MEANS:
        raise InputError(f"a table's means and amplitudes need --phases {FEWEST_PHASES_FOR_MEANS} or more")
    curves, errors = holds_arrays(args.output), args.command == "predict"
    table = predict_table(args.table, compute, curves=curves, errors=errors, **options)
    write_table(table, args.output)
    print(f"{np.sum(table['status'] == 'ok')} of {len(table)} stars have a light curve", file=sys.stderr)
    if args.plot:
        from lyrae.plots.canvas import save
        from lyrae.plots.curves import plot_bailey

        save(plot_bailey(table), args.plot)


def run_star(args: argparse.Namespace, compute: Callable[..., Curve], **extra: Any) -> None:
    options = {
        name: getattr(args, name) for name in (*NUMBERS, "mode", "bands", "phases", "physical")
    } | extra
    if args.table:
        _run_table(args, compute, options)
        return
    curve = compute(**options)
    if args.plot:
        from lyrae.plots.canvas import save

        save(curve.plot(), args.plot)
    if holds_arrays(args.output):
        write_table(curve.to_table(), args.output)
    elif args.output:
        with replacing(args.output) as scratch:
            _write_numbers(curve.columns(), scratch)
    elif not args.plot:
        _write_numbers(curve.columns(), sys.stdout)
    print(curve, file=sys.stderr)
