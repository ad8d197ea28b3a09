"""Learning the domain guard from a grid's outcomes."""

from typing import Any

import numpy as np
from scipy.spatial import KDTree
from scipy.special import expit

from lyrae.emulator import screen
from lyrae.emulator.screen import DRIVING, ERROR, GROWTH, PER_MODE, PERIOD, SAMPLED, STABLE
from lyrae.grid.storage import Grid
from lyrae.star import MODES, Outcome, Star
from lyrae.training.learn import Layers, jnp, learn, new_layers, optax

WIDTHS = (64,) * 5
OUTPUTS = SAMPLED + 1
# The network learns the period's departure from a power law in this unit.
PERIOD_UNIT = 0.005
ERROR_UNIT, MULTIPLIER_UNIT = 0.005, 0.0007
# Far beyond any learned logit: it fixes an output that the grid cannot teach.
CERTAIN = 30.0


def parameter_ranges(grid: Grid) -> dict[str, tuple[float, float]]:
    """The box that the grid was drawn from, or else the one that its stars span."""
    designs = [source["design"]["ranges"] for source in grid.sources if "design" in source]
    ends = {
        name: [*grid[name], *(end for ranges in designs for end in ranges[name])] for name in Star._fields
    }
    return {name: (float(min(values)), float(max(values))) for name, values in ends.items()}


def feature_scaling(stars: np.ndarray) -> np.ndarray:
    """Each feature's mean and inverse spread. One that does not vary gets no weight."""
    features = screen.raw_features(stars)[:, :DRIVING]
    varies = np.ptp(features, axis=0) > 0
    return np.array([features.mean(axis=0), varies / np.where(varies, features.std(axis=0), 1)])


def scaled_features(stars: np.ndarray, scaling: np.ndarray) -> np.ndarray:
    features = screen.raw_features(stars)
    features[:, :DRIVING] = (features[:, :DRIVING] - scaling[0]) * scaling[1]
    return features


def _law_terms(features: np.ndarray) -> np.ndarray:
    return np.column_stack([features[:, :DRIVING], np.ones(len(features))])


def period_laws(grid: Grid, scaling: np.ndarray) -> np.ndarray:
    """For each mode, ln P as a linear function of log L, ln M, ln Teff and ln Z."""
    laws = np.zeros((len(MODES), DRIVING + 1))
    used = [Star._fields.index("logl"), screen.LN_MASS, screen.LN_TEFF, screen.LN_Z, DRIVING]
    terms = _law_terms(scaled_features(grid.stars, scaling))[:, used]
    for law, mode in zip(laws, MODES, strict=True):
        rows = (grid["mode"] == mode) & np.isfinite(grid["period"])
        law[used] = np.linalg.lstsq(terms[rows], np.log(grid["period"][rows]))[0]
    return laws


def _unsampled_points(grid: Grid, stars: np.ndarray, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Random points in the grid's box, and whether each is in a design's box or has models around it."""
    low, high = np.transpose(list(parameter_ranges(grid).values()))
    is_z = np.array(Star._fields) == "z"
    share = np.random.default_rng(seed).random((min(4 * len(stars), 4000), len(low)))
    points = low + (high - low) * share
    points[:, is_z] = low[is_z] * (high[is_z] / low[is_z]) ** share[:, is_z]

    def in_unit_box(values: np.ndarray) -> np.ndarray:
        unit = (values - low) / (high - low + 1e-30)
        unit[:, is_z] = np.log(values[:, is_z] / low[is_z]) / (np.log(high[is_z] / low[is_z]) + 1e-30)
        return unit

    tree = KDTree(in_unit_box(stars))
    neighbours = min(int(np.sum(high > low)) + 2, len(stars))
    spacing = np.quantile(tree.query(in_unit_box(stars), [neighbours])[0], 0.9)
    sampled = tree.query(in_unit_box(points))[0] < spacing
    for source in grid.sources:
        if "design" in source:
            box = np.transpose([source["design"]["ranges"][name] for name in Star._fields])
            sampled |= np.all((points >= box[0]) & (points <= box[1]), axis=1)
    return points, sampled


def _examples(grid: Grid, scaling: np.ndarray, laws: np.ndarray, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """One row a star, with NaN for what is not known of it."""
    stars, owner = grid.distinct_stars()
    features = scaled_features(stars, scaling)
    targets = np.full((len(stars), OUTPUTS), np.nan)
    # A multiplier near 1 also says how near the edge of stability a model is.
    stability = np.where(
        np.abs(grid["multiplier"] - 1) < 0.02,
        expit((1 - grid["multiplier"]) / MULTIPLIER_UNIT),
        grid["outcome"] == Outcome.LIMIT_CYCLE,
    )
    for index, mode in enumerate(MODES):
        rows, start = grid["mode"] == mode, index * PER_MODE
        members = owner[rows]
        departure = np.log(grid["period"][rows]) - _law_terms(features[members]) @ laws[index]
        targets[members, start + STABLE] = stability[rows]
        targets[members, start + ERROR] = np.log(grid["miss"][rows] / ERROR_UNIT + 1e-3)
        targets[members, start + GROWTH] = np.arcsinh(grid["growth"][rows] / screen.GROWTH_SCALE)
        targets[members, start + PERIOD] = departure / PERIOD_UNIT
    # The growth rates decide where nothing is excited, so the classifiers need not learn those edges.
    overtone_damped = targets[:, PER_MODE + GROWTH] <= 0
    targets[overtone_damped, PER_MODE + STABLE] = np.nan
    targets[overtone_damped & (targets[:, GROWTH] <= 0), STABLE] = np.nan

    points, sampled = _unsampled_points(grid, stars, seed)
    if sampled.all():
        return features, targets
    targets[:, SAMPLED] = 1
    extra = np.full((len(points), OUTPUTS), np.nan)
    extra[:, SAMPLED] = sampled
    return np.vstack([features, scaled_features(points, scaling)]), np.vstack([targets, extra])


_IS_LOGIT = np.isin(np.arange(OUTPUTS), (STABLE, PER_MODE + STABLE, SAMPLED))
_IS_ERROR = np.isin(np.arange(OUTPUTS), (ERROR, PER_MODE + ERROR))


def _loss(outputs: Any, targets: Any) -> Any:
    known, targets = jnp.isfinite(targets), jnp.nan_to_num(targets)
    # Softened labels keep a few odd outcomes from being learned by heart.
    classified = 0.02 * optax.sigmoid_binary_cross_entropy(outputs, 0.005 + 0.99 * targets)
    # The misses scatter widely, and must not drown the rest. This loss makes the error their mean.
    excess = jnp.minimum(targets - outputs, 5)
    fitted = jnp.where(
        _IS_ERROR, 0.01 * (jnp.exp(excess) - excess), optax.huber_loss(outputs, targets, delta=0.1)
    )
    return jnp.mean(known * jnp.where(_IS_LOGIT, classified, fitted))


def learn_guard(
    grid: Grid, scaling: np.ndarray, laws: np.ndarray, *, steps: int, seed: int, start: Layers | None = None
) -> Layers:
    """The guard's layers, the head last. `grid` has a column `miss`, whose pattern the errors follow."""
    features, targets = _examples(grid, scaling, laws, seed)
    layers = new_layers([features.shape[1], *WIDTHS, OUTPUTS], seed)
    if start:
        layers = [*start, new_layers([start[-1].shape[1], OUTPUTS], seed)[0]]
    *hidden, head = learn(
        layers, features, targets, _loss, steps=steps, seed=seed, label="guard", rate=1e-2, decay=0.1
    )

    head = head.copy()
    untaught = np.isnan(targets).all(axis=0)
    head[:, untaught] = 0
    for start_index in range(0, SAMPLED, PER_MODE):
        head[:, start_index + PERIOD] *= PERIOD_UNIT
        head[-1, start_index + ERROR] += np.log(ERROR_UNIT)
        # Other codes' grids come without growth rates.
        head[-1, start_index + GROWTH] += untaught[start_index + GROWTH]
        if untaught[start_index + PERIOD]:
            head[:, start_index + STABLE] = 0
            head[-1, start_index + STABLE] = -CERTAIN
    head[-1, SAMPLED] += CERTAIN * untaught[SAMPLED]
    return [*hidden, head]
