"""`lyrae period`: a row for each star."""

import argparse

from lyrae.cli import observed
from lyrae.errors import InputError
from lyrae.observed import PeriodResult, find_period
from lyrae.observed.periods.search import period_range

add_arguments = observed.add_input_arguments


def run(args: argparse.Namespace) -> None:
    searched = period_range(args.min_period, args.max_period)
    rows = observed.Rows()
    for curve, result in observed.analyse_each(
        observed.open_stars(args), lambda c: find_period(c, *searched)
    ):
        if isinstance(result, InputError):
            result = PeriodResult(curve, observed.failed_status(curve, result), message=str(result))
        rows.add(result.to_row(), curve, result.message)
    rows.write(args.output)
    observed.draw(result, args.plot)
