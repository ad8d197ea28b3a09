"""`lyrae fourier`: a row for each star and band."""

import argparse
import math
from functools import partial

from lyrae.cli import observed
from lyrae.observed import BandFit, FourierResult, LightCurve, fourier
from lyrae.observed.lightcurve import in_days
from lyrae.observed.periods.search import period_range
from lyrae.observed.series.parameters import Convention, check_form


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--period", type=float, metavar="DAYS", help="default: the period column, or a search"
    )
    parser.add_argument("--order", type=int, help="the number of harmonics (default: chosen from the data)")
    parser.add_argument(
        "--convention",
        choices=("sine", "cosine"),
        default="sine",
        help="of the phases; OGLE's are cosine (default sine)",
    )
    observed.add_input_arguments(parser)


def _blank(
    convention: Convention, order: int | None, curve: LightCurve, status: str, message: str
) -> FourierResult:
    fit = BandFit("", status, math.nan, convention, message=message, calibrated=False)
    return FourierResult(curve.id, math.nan, convention, {"": fit}, order)


def run(args: argparse.Namespace) -> None:
    check_form(args.order, args.convention)
    shortest, longest = period_range(args.min_period, args.max_period)
    period = None if args.period is None else in_days(args.period, "period")
    measure = partial(
        fourier,
        period=period,
        order=args.order,
        convention=args.convention,
        min_period=shortest,
        max_period=longest,
    )
    observed.analyse_all(args, measure, partial(_blank, args.convention, args.order))
