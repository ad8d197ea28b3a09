"""The random search of Kumar et al. (2023) over their Table 2, with trials scored on validation models."""

import hashlib
from pathlib import Path

import numpy as np
from astropy.table import Table

from lyrae.errors import InputError, needs_extra
from lyrae.grid.storage import Grid
from lyrae.progress import progress
from lyrae.training.learn import forward
from lyrae.training.paper import Architecture, examples, fit_network, paper_bands, standardiser

with needs_extra("train"):
    import optuna
    from sqlalchemy.exc import DatabaseError

WIDTHS = (16, 32, 64, 128)
MOST_LAYERS = 3
_DONE = (optuna.trial.TrialState.COMPLETE,)


def _suggest(trial: optuna.Trial) -> Architecture:
    layers = trial.suggest_int("layers", 1, MOST_LAYERS)
    return Architecture(
        tuple(trial.suggest_categorical(f"width_{layer + 1}", WIDTHS) for layer in range(layers)),
        trial.suggest_categorical("activation", ("relu", "tanh")),
        trial.suggest_float("learning_rate", 1e-4, 1e-2, log=True),
    )


def _open_study(path: Path, conditions: str) -> optuna.Study:
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    try:
        study = optuna.create_study(storage=f"sqlite:///{path}", study_name="lyrae", load_if_exists=True)
    except DatabaseError:
        raise InputError(f"{path} cannot be opened as a study") from None
    if study.user_attrs.get("conditions", conditions) != conditions:
        raise InputError(f"{path} holds trials with other models, epochs or seed: choose another --study")
    study.set_user_attr("conditions", conditions)
    return study


def tune(
    grid: Grid, validation: Grid, study_file: Path, *, trials: int, epochs: int, seed: int = 0
) -> tuple[Table, list[np.ndarray]]:
    """Run trials until the study has `trials`. Returns them best first, and their learning curves."""
    band = paper_bands(grid)[-1]
    (inputs, targets), (unseen, truths) = examples(grid, [band]), examples(validation, [band])
    mean, gain = standardiser(inputs)
    digest = hashlib.sha256(inputs.round(8).tobytes() + unseen.round(8).tobytes()).hexdigest()
    study = _open_study(study_file, f"{digest} {band} {epochs} {seed}")

    def objective(trial: optuna.Trial) -> float:
        architecture = _suggest(trial)
        layers, losses = fit_network((inputs - mean) * gain, targets[band], architecture, epochs, seed)
        trial.set_user_attr("losses", losses.tolist())
        return float(
            np.mean((forward(layers, (unseen - mean) * gain, architecture.activation) - truths[band]) ** 2)
        )

    done = len(study.get_trials(states=_DONE))
    for number in progress(range(done, trials), "tuning", "trial", initial=done, total=max(trials, done)):
        # Seeding each trial makes a resumed search the same as an unbroken one.
        study.sampler = optuna.samplers.RandomSampler(
            int(np.random.SeedSequence([seed, number]).generate_state(1)[0])
        )
        study.optimize(objective, n_trials=1)

    ranked = sorted(study.get_trials(states=_DONE), key=lambda trial: trial.values)
    rows = [
        {
            "rank": rank,
            "layers": trial.params["layers"],
            **{
                f"width_{layer + 1}": trial.params.get(f"width_{layer + 1}", 0)
                for layer in range(MOST_LAYERS)
            },
            **{name: trial.params[name] for name in ("activation", "learning_rate")},
            "training_mse": min(trial.user_attrs["losses"]),
            "validation_mse": trial.value,
        }
        for rank, trial in enumerate(ranked, start=1)
    ]
    return Table(rows), [np.array(trial.user_attrs["losses"]) for trial in ranked]
