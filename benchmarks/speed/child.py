"""One step of the benchmark in a process of its own, so that its peak memory is its own."""

import sys
import time
from contextlib import ExitStack
from importlib import import_module
from pathlib import Path

LEAST_SECONDS = 1.0
# Loading compiled code is lost in a call this long, so it is not run twice.
LONG_CALL = 15.0


def seconds_of(call):
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


def best_time(call):
    """The least of the runs that follow a first one, which loads the compiled code."""
    if (first := seconds_of(call)) > LONG_CALL:
        return first
    times, deadline = [], time.perf_counter() + LEAST_SECONDS
    while time.perf_counter() < deadline:
        times.append(seconds_of(call))
    return min(times)


def main(name, *words):
    module_name, function = name.split(".")
    module = import_module(f"speed.{module_name}")
    if module_name == "inputs":
        module.make(Path(*words))
        return
    with ExitStack() as stack:
        client = [stack.enter_context(module.serving())] if module_name == "web" else []
        print(best_time(getattr(module, function)(*client, *words)))


if __name__ == "__main__":
    main(*sys.argv[1:])
