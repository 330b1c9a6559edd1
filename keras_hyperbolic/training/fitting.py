"""Calls `model.fit` for a recipe: under a strategy, with progress, from where it left off."""

import functools
import sys
import time
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import keras
import numpy as np
from rich import progress
from rich.console import Console

from keras_hyperbolic._utils.typing import Scores
from keras_hyperbolic.data.workers import ALONE
from keras_hyperbolic.distribute import strategies
from keras_hyperbolic.training import shim
from keras_hyperbolic.training.checkpoint import Checkpoints
from keras_hyperbolic.training.recipe import Recipe
from keras_hyperbolic.training.shim import step_of

if TYPE_CHECKING:
    from keras_hyperbolic.distribute.local_steps import SyncEvery


def fit(
    recipe: Recipe[Any, Any],
    strategy: strategies.Strategy,
    checkpoints: Checkpoints,
    resume: bool,
    callbacks: Sequence[keras.callbacks.Callback],
    verbose: bool,
    sync: "SyncEvery | None",
) -> keras.Model:
    dataset, epochs = recipe.dataset(), recipe.settings.epochs
    steps = len(dataset)
    with strategies.scope(None if sync else strategy):
        model = recipe.build()
        model.optimizer.build(model.trainable_variables)
        shim.hand_rate_to(callbacks, model)  # That rate is part of a checkpoint.
        if sync and recipe.workers is not ALONE:
            sync._keep_apart(recipe.own_weights(model))
            checkpoints.workers, checkpoints.own = recipe.workers, recipe.own_weights(model)
        checkpoints.start(model, steps, resume)
    done, within = divmod(step_of(model), steps)
    bar = _Progress(epochs, steps, verbose)
    callbacks = [_FiniteLoss(), *callbacks, bar, checkpoints]
    if sync:
        callbacks.insert(0, sync)
        checkpoints.is_consistent = lambda: sync.merged
    train = functools.partial(model.fit, dataset, shuffle=False, callbacks=callbacks, verbose=0)
    with checkpoints.catching_interrupts(), bar.display, shim.spanning(model, 0, epochs, steps):
        if within:
            train(initial_epoch=done, epochs=done + 1, steps_per_epoch=steps - within)
        if (first := done + bool(within)) < epochs:
            train(initial_epoch=first, epochs=epochs)
    return model


class _FiniteLoss(keras.callbacks.Callback):
    steps_between_calls = shim.STEPS_AT_ONCE

    def on_train_batch_end(self, batch: int, logs: Scores) -> None:
        if not np.isfinite(logs["loss"]).all():
            raise FloatingPointError(
                f"The loss is not finite by step {step_of(self.model)}. Lower the learning rate."
            )


class _Progress(keras.callbacks.Callback):
    """A bar on a terminal, and elsewhere a line an epoch, on standard error."""

    steps_between_calls = shim.STEPS_AT_ONCE

    def __init__(self, epochs: int, steps: int, verbose: bool) -> None:
        super().__init__()
        console = Console(stderr=True)
        self._epochs, self._started = epochs, time.monotonic()
        self._lines = verbose and not console.is_terminal
        self.display = progress.Progress(
            *progress.Progress.get_default_columns(),
            console=console,
            refresh_per_second=2,
            disable=not (verbose and console.is_terminal),
        )
        self._task = self.display.add_task("compiling", total=epochs * steps)

    def on_train_batch_end(self, batch: int, logs: Scores) -> None:
        loss = f"loss {np.mean(logs['loss']):.4f}"
        self.display.update(self._task, completed=step_of(self.model), description=loss)

    def on_epoch_end(self, epoch: int, logs: Scores) -> None:
        if self._lines:
            scores = ", ".join(f"{name} {np.mean(value):.4f}" for name, value in logs.items())
            seconds = time.monotonic() - self._started
            print(f"epoch {epoch + 1}/{self._epochs}: {scores}, {seconds:.0f} s", file=sys.stderr)
