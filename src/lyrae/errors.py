"""The errors that users are meant to read."""

from collections.abc import Iterator
from contextlib import contextmanager


class InputError(ValueError):
    """A value or file cannot be used. The message names the cause."""


class DomainError(InputError):
    """A star has no light curve: it does not pulsate, or no model covers it."""


class MissingExtraError(ImportError):
    """A feature needs libraries that the base install leaves out."""


@contextmanager
def needs_extra(extra: str) -> Iterator[None]:
    """Turn a failed import into a hint that names the extra to install."""
    try:
        yield
    except ModuleNotFoundError as error:
        hint = f'{error.name} is not installed: run pip install ".[{extra}]" in the lyrae source folder'
        raise MissingExtraError(hint) from None
