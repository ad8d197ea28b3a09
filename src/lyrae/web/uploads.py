"""Putting uploaded files where the library's readers can open them."""

import gzip
import re
import shutil
import zlib
from pathlib import Path

from fastapi import UploadFile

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
    if path.suffix.lower() == ".gz":
        try:
            with gzip.open(path) as stream:
                size = stream.seek(most_bytes + 1)
        except (OSError, EOFError, zlib.error):
            raise InputError(f"{path.name}: this is not a whole gzip file") from None
        if size > most_bytes:
            raise InputError(too_large(f"{path.name}, unpacked,", most_bytes))
    return path
