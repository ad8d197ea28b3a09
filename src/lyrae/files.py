"""Writing files so that an interruption never leaves half of one."""

import glob
import os
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

from lyrae.errors import InputError

FilePath = str | os.PathLike[str]


def check_writable(path: FilePath, endings: Collection[str] = ()) -> None:
    """Refuse a path that could not be written, or that has none of `endings`, before any long work."""
    target = Path(path)
    if endings and target.suffix.lower() not in endings:
        raise InputError(f"cannot write {path}: use one of the endings {', '.join(endings)}")
    if target.is_dir():
        raise InputError(f"cannot write {path}: it is a folder")
    if not target.parent.is_dir():
        raise InputError(f"cannot write {path}: the folder {target.parent} does not exist")
    if not os.access(target.parent, os.W_OK):
        raise InputError(f"cannot write {path}: its folder is read-only")


@contextmanager
def writing(path: FilePath) -> Iterator[None]:
    """Name `path` in the error of a failed write. Libraries name no file, or our scratch one."""
    try:
        yield
    except OSError as error:
        if error.filename and Path(path).name not in str(error.filename):
            raise
        cause = os.strerror(error.errno) if error.errno else f"the disk may be full ({error})"
        raise OSError(error.errno, f"cannot be written: {cause}", str(path)) from None


@contextmanager
def replacing(path: FilePath) -> Iterator[Path]:
    """Yield a hidden scratch path, which takes the place of `path` on success."""
    check_writable(path)
    target = Path(path).resolve()
    # A killed run cannot remove its own scratch file, which may be gigabytes.
    for abandoned in target.parent.glob(f".{glob.escape(target.name)}.partial-*"):
        abandoned.unlink(missing_ok=True)
    scratch = target.with_name(f".{target.name}.partial-{os.getpid()}")
    try:
        with writing(path):
            yield scratch
            scratch.replace(target)
    finally:
        scratch.unlink(missing_ok=True)


def is_folder(source: object) -> bool:
    """Whether a source, which may also be a table, is the path of a folder."""
    return isinstance(source, str | os.PathLike) and Path(source).is_dir()


def files_in(path: FilePath) -> list[Path]:
    """A file, or all those under a folder that are not hidden."""
    path = Path(path)
    if not path.exists():
        raise InputError(f"{path}: no such file")
    if not path.is_dir():
        return [path]
    found = sorted(file for file in path.rglob("*") if file.is_file() and not _is_hidden(file, path))
    if not found:
        raise InputError(f"{path}: the folder is empty")
    return found


def _is_hidden(file: Path, folder: Path) -> bool:
    return any(part.startswith(".") for part in file.relative_to(folder).parts)
