"""The one path from an input to a saved run, which each model's recipe fills in."""

import contextlib
import dataclasses
import logging
import sys
import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from keras_hyperbolic import distribute
from keras_hyperbolic._utils import checks, outputs
from keras_hyperbolic.geometry import poincare
from keras_hyperbolic.io.files import PathLike
from keras_hyperbolic.runs import folder as run_folder
from keras_hyperbolic.runs import registry, storage
from keras_hyperbolic.runs.data import RunData
from keras_hyperbolic.training import resuming
from keras_hyperbolic.training.recipe import R, Recipe

if TYPE_CHECKING:
    import keras
    import tensorflow as tf


log = logging.getLogger(__name__)


def train(
    recipe_type: type[Recipe[Any, R]],
    source: Any,
    output: PathLike | None = None,
    *,
    overwrite: bool = False,
    resume: bool = False,
    strategy: "str | tf.distribute.Strategy | None" = None,
    callbacks: "Sequence[keras.callbacks.Callback]" = (),
    verbose: bool = True,
    checkpoint_seconds: float = 60,
    sync_every: int | None = None,
    **values: Any,
) -> R:
    folder = None if output is None else Path(output)
    if not resume:  # A mistake is told before TensorFlow's slow import.
        recipe_type.settings_type.make(**values)
    checks.number("checkpoint_seconds", checkpoint_seconds, ends="[)")
    if sync_every is not None:
        checks.integer("sync_every", sync_every)
    with _claimed(folder, strategy, overwrite, resume) as strategy:
        from keras_hyperbolic.distribute import strategies
        from keras_hyperbolic.training import checkpoint, fitting

        saved = resuming.saved_identity(folder) if folder is not None and resume else {}
        if folder is not None and saved:
            resuming.check_same(saved, {"model": recipe_type.run_type.kind}, folder)
            values = resuming.completed(values, saved, recipe_type.settings_type, folder)
        settings = recipe_type.settings_type.make(**values)
        usual = recipe_type.merge_steps if strategies.has_lone_devices(strategy) else 1
        every = sync_every or usual
        sync = distribute.SyncEvery(strategy, every) if every > 1 else None
        # Training that began with the whole input on each worker goes on in that way.
        if sync and (not saved or "workers" in saved):
            recipe = recipe_type.for_worker(source, settings, sync._cluster)
        else:
            recipe = recipe_type(source, settings)
        identity = recipe.identity() | settings.as_config()  # As given, not as read.
        identity["preset"] = values.get("preset")
        if folder is not None and resume and resuming.is_complete(folder):
            finished = registry.open_run(folder)
            resuming.check_same(finished._data.identity, identity, folder)
            log.info("%s has finished already", folder)
            return finished
        log.info("%s", strategies.describe_device(strategy))
        chief = strategies.is_chief(strategy)
        recipe.folder = folder if chief else None
        checkpoints = checkpoint.Checkpoints(folder, identity, checkpoint_seconds, write=chief)
        model = fitting.fit(
            recipe, strategy, checkpoints, resume, callbacks, verbose and chief, sync
        )
        data = dataclasses.replace(
            recipe.collect(strategies.local_copy(model)),
            history=checkpoints.history,
            identity=identity,
            sources=outputs.marks([source, *settings.as_config().values()]),
        )
        _warn_of_cap(data, recipe.radius_cap)
        if folder is not None and chief:
            storage.write(data, recipe_type.run_type.kind, folder)
        if verbose and chief and (summary := recipe.summary(data)):
            print(summary, file=sys.stderr)
        return recipe_type.run_type(data)


@contextlib.contextmanager
def _claimed(
    folder: Path | None,
    strategy: "str | tf.distribute.Strategy | None",
    overwrite: bool,
    resume: bool,
) -> "Iterator[tf.distribute.Strategy | None]":
    """Locks and checks the output, and yields the strategy. Only a cluster's chief writes."""
    alone = strategy in (None, "default", "mirrored", "tpu")
    with contextlib.ExitStack() as held:
        if folder is not None and alone:  # That much is known before TensorFlow's slow import.
            held.enter_context(run_folder.locked(folder))
        _check_output(folder, overwrite, resume)

        from keras_hyperbolic.distribute import strategies

        started = strategies.start(strategy)  # A cluster must start before any other op.
        if folder is not None and not alone and strategies.is_chief(started):
            held.enter_context(run_folder.locked(folder))
            _check_output(folder, overwrite, resume)
        yield started


def _check_output(folder: Path | None, overwrite: bool, resume: bool) -> None:
    if folder is None:
        if resume:
            raise checks.invalid("output", "the folder of the run to resume", folder)
        return
    run_folder.check_output(folder, overwrite or resume)
    if (folder / run_folder.CHECKPOINT).exists() and not (resume or overwrite):
        raise FileExistsError(
            f"{folder} holds an unfinished run. Go on with --resume, or anew with --overwrite."
        )


def _warn_of_cap(run: RunData, cap: float) -> None:
    for name, table in run.tables.items():
        if table.unit_ball is not None:
            radii = poincare.radius(table.unit_ball)
            if capped := np.count_nonzero(radii > cap - 0.1):
                warnings.warn(
                    f"{capped:,} of the {len(table):,} {name} have reached the radius cap of "
                    f"{cap:.3g}, where their radii no longer tell them apart. Lower the learning "
                    "rate, or raise --dim.",
                    stacklevel=4,
                )
