"""Time and peak memory of every feature. `__main__` says how to run it."""
