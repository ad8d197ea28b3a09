"""Judging a fit by its residuals."""

import numpy as np

LEAST_EXPLAINED = 0.5


def correlated_points(pulls: np.ndarray) -> float:
    """How many points count as one, from residuals in time order and in units of their noise.

    Modulation, weather and simultaneous bands make residuals repeat, and a repeat is not new evidence.
    This is (1 + r) / (1 - r), where r is the correlation of neighbours less its own standard error.
    """
    limited = pulls.clip(-3.0, 3.0)
    correlation = float(limited[1:] @ limited[:-1] / (limited @ limited + 1e-300))
    correlation = max(correlation - len(pulls) ** -0.5, 0.0)
    return (1 + correlation) / (1 - correlation)


def explained_share(mag: np.ndarray, residual: np.ndarray, variance: np.ndarray, weight: np.ndarray) -> float:
    """A fit's share of the variance that the stated errors, which are often a little small, leave over."""
    before = weight @ (mag - weight @ mag / weight.sum()) ** 2
    excess = before - 1.5 * weight @ variance
    return 1.0 if excess <= 0 else min(max((before - weight @ residual**2) / excess, 0.0), 1.0)
