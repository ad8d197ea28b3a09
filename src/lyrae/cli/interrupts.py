"""Ctrl-C, or a batch system's time limit, stops a command cleanly wherever it lands.

Python drops an interrupt that lands in a destructor or a callback, and libraries turn some into other errors.
"""

import _thread
import atexit
import os
import signal
import sys
import time
from contextlib import suppress
from types import FrameType

STATUS = 130
_SECONDS_BETWEEN_REMINDERS = 0.02

arrived = False


def watch() -> None:
    """From now on, either signal raises KeyboardInterrupt until that is being handled."""
    signal.signal(signal.SIGTERM, _on_signal)
    # A shell's background jobs ignore Ctrl-C, and should go on doing so.
    if signal.getsignal(signal.SIGINT) != signal.SIG_IGN:
        signal.signal(signal.SIGINT, _on_signal)
    # Registered first, it runs after the libraries have tidied up.
    atexit.register(_skip_teardown)


def acknowledge() -> None:
    """Tell the user. The command has unwound, so reminders are no longer needed."""
    if arrived:
        signal.signal(signal.SIGTERM, lambda *_: None)
    print("interrupted", file=sys.stderr)


def _on_signal(number: int, frame: FrameType | None) -> None:
    global arrived
    insistent = arrived and number == signal.SIGINT
    if not arrived:
        arrived = True
        sys.unraisablehook = lambda _: None
        sys.excepthook = lambda *_: None
        # `threading` takes locks, which the interrupted code may hold.
        _thread.start_new_thread(_remind, ())
    # Only a second Ctrl-C breaks into the saving that an exception sets off, or an import, which may abort.
    if insistent or (sys.exception() is None and not _is_importing(frame)):
        raise KeyboardInterrupt


def _is_importing(frame: FrameType | None) -> bool:
    while frame and not frame.f_code.co_filename.startswith("<frozen importlib"):
        frame = frame.f_back
    return frame is not None


def _remind() -> None:
    while True:
        time.sleep(_SECONDS_BETWEEN_REMINDERS)
        _thread.interrupt_main(signal.SIGTERM)


def _skip_teardown() -> None:
    """JAX may still be compiling in a thread, and would crash as Python shuts down."""
    if arrived:
        with suppress(OSError):
            sys.stdout.flush()
        os._exit(STATUS)
