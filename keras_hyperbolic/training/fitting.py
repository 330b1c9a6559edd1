"""Calls `model.fit` for a recipe: under a strategy, with progress, from where it left off."""

import sys
import time
from collections.abc import Sequence
from typing import Any

import keras
import numpy as np
from rich import progress
from rich.console import Console

from keras_hyperbolic import _backend
from keras_hyperbolic.optimizers.fit_decay import FitDecay
from keras_hyperbolic.training.checkpoint import Checkpoints


def fit(
    recipe: Any,
    strategy: Any,
    checkpoints: Checkpoints,
    resume: bool,
    callbacks: Sequence[Any],
    verbose: bool,
) -> Any:
    dataset, epochs = recipe.dataset(), recipe.settings.epochs
    steps = dataset.sampler.steps_per_epoch
    with strategy.scope():
        model = recipe.build()
        model.optimizer.build(model.trainable_variables)
        checkpoints.start(model, steps, resume)
    done, within = divmod(model.step, steps)
    bar = _Progress(epochs, steps, verbose)
    options = {"verbose": 0, "callbacks": [_FiniteLoss(), *callbacks, bar, checkpoints]}
    with checkpoints.catching_interrupts(), bar.display:
        if within:
            _finish_epoch(model, dataset, done, steps - within, epochs * steps, options)
        if (first := done + bool(within)) < epochs:
            model.fit(dataset, initial_epoch=first, epochs=epochs, **options)
    return model


def _finish_epoch(
    model: Any, dataset: Any, epoch: int, steps: int, total: int, options: dict[str, Any]
) -> None:
    """Trains the rest of an epoch, on the schedule of the whole run."""
    schedule = _backend.schedule_of(model.optimizer)
    if decays := isinstance(schedule, FitDecay):
        schedule.span, schedule.follows_fit = (0, total), False
    model.fit(dataset, initial_epoch=epoch, epochs=epoch + 1, steps_per_epoch=steps, **options)
    if decays:
        schedule.follows_fit = True


class _FiniteLoss(keras.callbacks.Callback):
    def on_train_batch_end(self, batch: int, logs: Any = None) -> None:
        if not np.isfinite(logs["loss"]).all():
            raise FloatingPointError(
                f"The loss is not finite by step {self.model.step}. Lower the learning rate."
            )


class _Progress(keras.callbacks.Callback):
    """A bar on a terminal, and elsewhere a line an epoch, on standard error."""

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

    def on_train_batch_end(self, batch: int, logs: Any = None) -> None:
        loss = f"loss {np.mean(logs['loss']):.4f}"
        self.display.update(self._task, completed=self.model.step, description=loss)

    def on_epoch_end(self, epoch: int, logs: Any = None) -> None:
        if self._lines:
            scores = ", ".join(f"{name} {np.mean(value):.4f}" for name, value in logs.items())
            seconds = time.monotonic() - self._started
            print(f"epoch {epoch + 1}/{self._epochs}: {scores}, {seconds:.0f} s", file=sys.stderr)
