"""How numba is called, and the notice that explains the wait on a first run."""

import sys
from collections.abc import Callable
from typing import Any, TypeVar

import numba
from numba.core import event

Function = TypeVar("Function", bound=Callable[..., Any])

# numba's type stubs do not know its private options.
_njit: Any = numba.njit


def entry(**options: Any) -> Callable[[Function], Function]:
    """Compile a function that Python may call, and keep the result on disk.

    It may return numbers or one array. On Ctrl-C, numba garbles a tuple of arrays and crashes on a named one.
    """
    return _njit(cache=True, nogil=True, error_model="numpy", no_cfunc_wrapper=True, **options)


def inner(**options: Any) -> Callable[[Function], Function]:
    """Compile a function for other kernels only. With no wrapper for Python, it compiles sooner."""
    return _njit(error_model="numpy", no_cfunc_wrapper=True, no_cpython_wrapper=True, **options)


class _Notice(event.Listener):
    """numba announces a compilation only when it has nothing on disk."""

    given = False

    def on_start(self, started: Any) -> None:
        if not self.given and started.data["dispatcher"].py_func.__module__.startswith("lyrae."):
            self.given = True
            print(
                "lyrae is compiling for a few seconds, which it does once after installing", file=sys.stderr
            )

    def on_end(self, ended: Any) -> None:
        pass


event.register("numba:compile", _Notice())
