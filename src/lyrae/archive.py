"""Emulators and fits on disk: a NumPy archive with a versioned JSON description, and no pickles."""

import json
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np

from lyrae.errors import InputError
from lyrae.files import FilePath, replacing

LARGEST_FILE = 500_000_000
_DAMAGE = (ValueError, LookupError, TypeError, AttributeError, EOFError, zipfile.BadZipFile, zlib.error)


class ArchiveFormat(NamedTuple):
    name: str
    version: int

    def save(self, path: FilePath, metadata: Mapping[str, Any], arrays: Mapping[str, np.ndarray]) -> None:
        description = {**metadata, "format": self.name, "version": self.version}
        text = np.frombuffer(json.dumps(description, default=np.generic.item).encode(), np.uint8)
        with replacing(path) as scratch, scratch.open("wb") as file:
            np.savez(file, allow_pickle=False, metadata=text, **arrays)

    @contextmanager
    def open(self, path: FilePath) -> Iterator[tuple[dict[str, Any], dict[str, np.ndarray]]]:
        """Yield the description and the arrays. An error in making sense of them counts as damage."""
        try:
            with np.load(path, allow_pickle=False) as archive:
                if sum(member.file_size for member in archive.zip.infolist()) > LARGEST_FILE:
                    raise InputError(f"{path} unpacks to more than {LARGEST_FILE // 10**6} MB, the limit")
                arrays = dict(archive)
            metadata = json.loads(arrays.pop("metadata").tobytes())
            if metadata["format"] != self.name:
                raise KeyError
            if metadata["version"] > self.version:
                raise InputError(f"{path} has format {metadata['version']}, from a later lyrae: upgrade it")
            yield metadata, arrays
        except InputError:
            raise
        except _DAMAGE:
            raise InputError(f"{path} is not a {self.name}, or it is damaged") from None
