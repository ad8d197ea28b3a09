"""Fitting, tuning and validating emulators. Fitting needs the `train` extra."""
