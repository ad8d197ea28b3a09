"""Teaching an emulator its own error: where it is large, and then how large."""

import numpy as np

from lyrae.emulator.model import Emulator, layers_of
from lyrae.emulator.screen import DRIVING, ERROR, PER_MODE
from lyrae.errors import InputError
from lyrae.grid.storage import Grid
from lyrae.star import MODES, Outcome
from lyrae.training import curves
from lyrae.training.guard import feature_scaling, scaled_features
from lyrae.training.learn import forward
from lyrae.training.score import curve_errors, screen_models
from lyrae.training.targets import reference_band, spline_values

# The stated error is exceeded by one star in three, like a standard deviation.
COVERAGE = 0.683


def held_out_errors(models: Grid, mode: str, *, steps: int, seed: int) -> np.ndarray:
    """Each model's rms miss by a quick network that was trained on the other half of them.

    Unlike training residuals, these are large where models are sparse.
    """
    stars, band = models.stars, reference_band(models.available)
    features = scaled_features(stars, feature_scaling(stars))
    features[:, DRIVING] = np.sqrt(np.maximum(np.nan_to_num(100 * models["growth"]), 0))
    splines = curves.aligned_splines(models, [band])[band]
    half = np.random.default_rng(seed).permutation(len(models)) % 2 == 0
    errors = np.empty(len(models))
    for seen in half, ~half:
        arrays = curves.learn_curves(mode, features[seen], {band: splines[seen]}, steps=steps, seed=seed)
        layers = [*layers_of(arrays, mode), arrays[f"{mode}.mix"].item() * arrays[f"{mode}.heads"][0]]
        misses = spline_values(np.asarray(forward(layers, features[~seen])) - splines[~seen])
        errors[~seen] = np.sqrt(np.mean(misses**2, axis=1))
    return errors


def calibrate(emulator: Emulator, validation: Grid) -> Emulator:
    """Scale the guard's errors, for each mode and series, to those of unseen models."""
    head, band = emulator.arrays["guard.head"].copy(), emulator.reference_band
    ratios, period_errors = {}, {}
    for mode in emulator.metadata["modes"]:
        unseen = validation.select(
            (validation["mode"] == mode) & (validation["outcome"] == Outcome.LIMIT_CYCLE)
        )
        if len(unseen) < 2:
            raise InputError(f"the validation models hold too few {mode} limit cycles to measure errors")
        if missing := [name for name in emulator.series if name not in unseen.available]:
            raise InputError(f"the validation models have no {missing[0]} curves, and the training models do")
        screened, mse = screen_models(emulator, unseen), curve_errors(emulator, unseen, emulator.series).mse
        scales = {name: float(np.nanquantile(np.sqrt(mse[name]) / screened.error, COVERAGE)) for name in mse}
        head[-1, MODES.index(mode) * PER_MODE + ERROR] += np.log(scales[band])
        ratios[mode] = {name: scale / scales[band] for name, scale in scales.items()}
        period_errors[mode] = float(np.sqrt(np.mean((screened.period / unseen["period"] - 1) ** 2)))
    metadata = emulator.metadata | {"error_ratios": ratios, "period_errors": period_errors}
    return Emulator(metadata, emulator.arrays | {"guard.head": head})
