"""Putting uploaded files where the library's readers can open them."""

import gzip
import re
import shutil
import zlib
from pathlib import Path

from fastapi import UploadFile
from pyarrow import ArrowException, parquet

from lyrae.errors import InputError
from lyrae.web.guard import too_large

_NOT_IN_A_NAME = re.compile(r'[<>:"|?*\x00-\x1f\x7f]')
_LONGEST_NAME = 200  # bytes


def store(upload: UploadFile, folder: Path, number: int, band: str, most_bytes: int) -> Path:
    """Save an upload as `uploads/<number>/<band>/<name>`.

    The readers take a star's name and survey from the file's name, and OGLE's band from its folder's.
    `band` must be a checked band name, or "".
    """
    last_part = re.split(r"[/\\]", upload.filename or "")[-1]
    safe = (
        _NOT_IN_A_NAME.sub("_", last_part).encode(errors="replace")[-_LONGEST_NAME:].decode(errors="ignore")
    )
    path = folder / "uploads" / str(number) / (band or "any") / (safe.strip(". ") or "upload")
    path.parent.mkdir(parents=True)
    with path.open("wb") as file:
        shutil.copyfileobj(upload.file, file)
    if _unpacked_size(path, most_bytes + 1) > most_bytes:
        raise InputError(too_large(f"{path.name}, unpacked,", most_bytes))
    return path


def _unpacked_size(path: Path, enough: int) -> int:
    """A lower bound on the bytes in a compressed table, found without holding them."""
    if path.suffix.lower() == ".gz":
        try:
            with gzip.open(path) as stream:
                return stream.seek(enough)
        except (OSError, EOFError, zlib.error):
            raise InputError(f"{path.name}: this is not a whole gzip file") from None
    try:
        layout = parquet.read_metadata(path)
    except (OSError, ArrowException):
        # It is another format, or the reader will say what is wrong with it.
        return 0
    return layout.num_rows * layout.num_columns
