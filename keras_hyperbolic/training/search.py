"""A whole search in one call."""

import contextlib
import dataclasses
import json
import math
import shutil
import statistics
import sys
from pathlib import Path
from typing import Any

import keras_tuner

from keras_hyperbolic._utils import atomic, checks, outputs
from keras_hyperbolic._utils.typing import Config, Scores
from keras_hyperbolic.io.files import PathLike
from keras_hyperbolic.runs.folder import reporting_damage
from keras_hyperbolic.runs.registry import get_recipe
from keras_hyperbolic.training import hypermodels
from keras_hyperbolic.training.resuming import check_same

_MARKER, _TRIALS, _RESULT = "search.json", "trials", "settings.json"


def tune(
    kind: str,
    source: Any,
    output: PathLike,
    *,
    trials: int = 10,
    tuner: str = "random",
    validation: PathLike | None = None,
    overwrite: bool = False,
    **settings: Any,
) -> Scores:
    """Searches for good settings, and writes the best ones to `settings.json` in `output`.

    Calling it again with the same `output` resumes an interrupted search.

    Args:
        kind: The model: `"hierarchy"`, `"words"`, `"sentences"` or `"jose"`.
        source: The input, in any form that the model's `train_*` function takes.
        output: A folder for the search.
        trials: The total number of trials. Hyperband sets its own number, from `epochs`.
        tuner: `"random"`, `"bayesian"` or `"hyperband"`.
        validation: For words, a file of rated word pairs. For JoSE, a file of labels, unless the
            documents are in folders by class.
        overwrite: Whether to discard a search that is in `output`.
        **settings: Settings to fix, which are then left out of the search.

    Returns:
        A dict with the best `settings`, the number of `trials`, and under the objective's name the
        `median` score and the `best`, which is what a full training with those settings reaches.
    """
    checks.integer("trials", trials)
    checks.one_of("tuner", tuner, ("random", "bayesian", "hyperband"))
    folder = Path(output)
    atomic.check_writable(folder)
    outputs.check_outside_runs(folder)
    if folder.exists() and any(folder.iterdir()) and not (folder / _MARKER).is_file():
        raise FileExistsError(f"{folder} is not empty, and is not a search. Choose another folder.")
    saved = {} if overwrite else _saved_identity(folder)
    before = get_recipe(kind).settings_type._legacy_defaults if saved else {}
    settings = {name: value for name, value in before.items() if name not in saved} | settings
    model = hypermodels.hypermodel_of(kind)(source, validation, **settings)
    fixed, searched = model.recipe.settings, model.recipe.search_space().keys() - model.fixed.keys()
    checks.integer("epochs", fixed.epochs)
    identity = {"model": kind, "tuner": tuner, "validation": validation and Path(validation).name}
    identity |= dataclasses.asdict(fixed) | model.recipe.fingerprint()
    if saved:  # Trials of another search must not be mixed in.
        check_same(saved, {k: v for k, v in identity.items() if k not in searched}, folder)
    else:
        _begin(folder, identity)

    options = {"objective": model.objective, "seed": fixed.seed + 1}  # It takes 0 for no seed.
    options |= {"directory": str(folder), "project_name": _TRIALS}
    options["max_consecutive_failed_trials"] = math.inf  # Only one that diverges fails alone.
    with contextlib.redirect_stdout(sys.stderr):
        if tuner == "hyperband":
            search = keras_tuner.Hyperband(model, max_epochs=fixed.epochs, **options)
        else:
            method = (
                keras_tuner.RandomSearch if tuner == "random" else keras_tuner.BayesianOptimization
            )
            search = method(model, max_trials=trials, **options)
        search.search(verbose=0)
    done = [
        trial
        for trial in search.oracle.get_best_trials(len(search.oracle.trials))
        if trial.status == "COMPLETED"
    ]
    if not done:
        raise ValueError("The loss was not finite in any trial. Fix a lower learning rate.")
    best = model.settings(done[0].hyperparameters)
    if "geometry" in best:
        best["geometry"] = fixed.as_config()["geometry"]
    with atomic.replacing(folder / _RESULT) as draft:
        draft.write_text(json.dumps(best, indent=2, default=str) + "\n")
    scores = [float(trial.score) for trial in done]
    summary = {"best": scores[0], "median": statistics.median(scores)}
    if tuner == "hyperband":  # Its trials stop early, or restart the decay at each promotion.
        hp = done[0].hyperparameters
        summary["best"] = model.fit(hp, model.build(hp), verbose=0)[model.objective.name]
    return {model.objective.name: summary, "trials": len(done), "settings": best}


def _saved_identity(folder: Path) -> Config:
    if not (marker := folder / _MARKER).exists():
        return {}
    with reporting_damage(marker):
        return json.loads(marker.read_bytes())


def _begin(folder: Path, identity: Config) -> None:
    shutil.rmtree(folder / _TRIALS, ignore_errors=True)
    with atomic.replacing(folder / _MARKER) as draft:
        draft.write_text(json.dumps(identity, indent=2))
