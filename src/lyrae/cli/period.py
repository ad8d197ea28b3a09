"""`lyrae period`: a row for each star."""

import argparse
from functools import partial

from lyrae.cli import observed
from lyrae.observed import LightCurve, PeriodResult, find_period
from lyrae.observed.periods.search import period_range

add_arguments = observed.add_input_arguments


def _blank(curve: LightCurve, status: str, message: str) -> PeriodResult:
    return PeriodResult(curve, status, message=message)


def run(args: argparse.Namespace) -> None:
    shortest, longest = period_range(args.min_period, args.max_period)
    observed.analyse_all(args, partial(find_period, min_period=shortest, max_period=longest), _blank)
