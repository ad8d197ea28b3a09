"""What the benchmarks share."""

import os
from pathlib import Path

ROOT = Path(__file__).parents[1]
DATA = Path(os.environ.get("LYRAE_DATA", ROOT.parent / "shared" / "data"))
