"""What the server accepts. `/api/model` reports these, and docs/web.md lists them."""

from typing import NamedTuple

MEGABYTE = 1_000_000


class Limits(NamedTuple):
    upload_bytes: int = 30 * MEGABYTE  # a whole request, and also a compressed file once unpacked
    files: int = 20
    rows: int = 100_000
    curve_values: int = 10_000_000  # stars x bands x phases in a batch
    points: int = 200_000
    phases: int = 2000
    running_jobs: int = 2
    unfinished_jobs: int = 32
    job_seconds: float = 300
    kept_jobs: int = 100
    kept_bytes: int = 2000 * MEGABYTE


LIMITS = Limits()
