"""Judging a fit by its residuals. The period search compiles these, so they use plain NumPy."""

import numpy as np

LEAST_EXPLAINED = 0.5


def correlated_points(pulls: np.ndarray) -> float:
    """How many points count as one, from residuals in time order and in units of their noise.

    Modulation, weather and simultaneous bands make residuals repeat, and a repeat is not new evidence.
    This is (1 + r) / (1 - r), where r is the correlation of neighbours less its own standard error.
    """
    limited = np.minimum(np.maximum(pulls, -3.0), 3.0)
    correlation = np.sum(limited[1:] * limited[:-1]) / (np.sum(limited * limited) + 1e-300)
    correlation = max(correlation - len(pulls) ** -0.5, 0.0)
    return (1 + correlation) / (1 - correlation)


def explained_share(mag: np.ndarray, residual: np.ndarray, variance: np.ndarray, weight: np.ndarray) -> float:
    """A fit's share of the variance that the stated errors, which are often a little small, leave over."""
    before = np.sum(weight * (mag - np.sum(weight * mag) / np.sum(weight)) ** 2)
    excess = before - 1.5 * np.sum(weight * variance)
    return 1.0 if excess <= 0 else min(max((before - np.sum(weight * residual**2)) / excess, 0.0), 1.0)
