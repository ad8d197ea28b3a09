"""`lyrae fourier`: a row for each star and band."""

import argparse
import math
from functools import partial

from lyrae.cli import observed
from lyrae.errors import InputError
from lyrae.observed import BandFit, FourierResult, fourier
from lyrae.observed.lightcurve import in_days
from lyrae.observed.periods.search import period_range
from lyrae.observed.series.parameters import check_form


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--period", type=float, metavar="DAYS", help="default: the period column, or a search"
    )
    parser.add_argument("--order", type=int, help="the number of harmonics (default: chosen from the data)")
    parser.add_argument("--convention", choices=("sine", "cosine"), default="sine", help="default: sine")
    observed.add_input_arguments(parser)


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
    rows = observed.Rows()
    for curve, result in observed.analyse_each(observed.open_stars(args), measure):
        if isinstance(result, InputError):
            status = observed.failed_status(curve, result)
            blank = BandFit("", status, math.nan, args.convention, message=str(result), calibrated=False)
            result = FourierResult(curve.id, math.nan, args.convention, {"": blank}, args.order)
        for row, fit in zip(result.to_rows(), result.values(), strict=True):
            rows.add(row, curve, fit.message)
    rows.write(args.output)
    observed.draw(result, args.plot)
