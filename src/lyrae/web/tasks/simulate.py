"""One star from the hydrodynamic solver."""

from typing import Any

import lyrae
from lyrae.star import BEST_CONVECTION
from lyrae.web.views import curve_view
from lyrae.web.worker import Workspace


def run(space: Workspace, **star: Any) -> dict[str, Any]:
    space.report("finding the limit cycle (the first run after installing also compiles the solver)", None)
    # The same query must mean the same star as in /api/predict, whichever emulator is served.
    defaults = {} if space.emulator.defaults == BEST_CONVECTION else space.emulator.defaults
    return curve_view(lyrae.simulate(**defaults | star, physical=True))
