"""Checkpoints: one file, replaced atomically, from which training goes on exactly."""

import contextlib
import json
import logging
import signal
import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import keras
import numpy as np

from keras_hyperbolic._utils import atomic
from keras_hyperbolic._utils.typing import Config, Scores
from keras_hyperbolic.data.workers import ALONE
from keras_hyperbolic.runs import folder as run_folder
from keras_hyperbolic.runs.legacy.checkpoints import for_variables
from keras_hyperbolic.training import resuming
from keras_hyperbolic.training.shim import STEPS_AT_ONCE, step_of

log = logging.getLogger(__name__)


class Checkpoints(keras.callbacks.Callback):
    """Saves weights, optimizer state and history now and then, and on Ctrl-C.

    Batches are keyed by the optimizer's step, so there is no state of the pipeline to save.
    """

    steps_between_calls = STEPS_AT_ONCE

    def __init__(self, folder: Path | None, identity: Config, seconds: float, write: bool) -> None:
        super().__init__()
        self.path = None if folder is None else folder / run_folder.CHECKPOINT
        self.history: dict[str, list[float]] = {}
        self.is_consistent: Callable[[], bool] = lambda: True
        """Whether this process's weights are every worker's."""
        self.workers, self.own = ALONE, list[keras.Variable]()
        """The tables of which each worker has its own rows. The checkpoint has all of them."""
        self._identity, self._seconds, self._write = identity, seconds, write
        self._saved_at, self._interrupted = time.monotonic(), False

    def start(self, model: keras.Model, steps_per_epoch: int, resume: bool) -> None:
        """Restores the checkpoint, if asked to and there is one."""
        self.set_model(model)
        self._steps_per_epoch = steps_per_epoch
        if not resume or self.path is None:
            return
        if not self.path.exists():
            log.info("%s has no checkpoint yet: starting from the beginning", self.path.parent)
            return
        state = resuming.checkpoint_state(self.path)
        resuming.check_same(state["identity"], self._identity, self.path.parent)
        with run_folder.reporting_damage(self.path), np.load(self.path) as file:
            arrays = dict(file)
        arrays = for_variables(arrays, state["identity"], [v.shape for v in self._variables()])
        if len(arrays) - 1 != len(self._variables()):
            raise ValueError(
                f"{self.path} holds other variables than this model's. If a callback set the "
                "learning rate before, one has to now, and the reverse."
            )
        worker, workers = self.workers.share
        with run_folder.reporting_damage(self.path):
            for i, variable in enumerate(self._variables()):
                if self._is_own(variable):
                    variable.assign(arrays[f"arr_{i}"][worker::workers])
                elif not (self.own and "scratch" in variable.name):  # Its size follows the table's.
                    variable.assign(arrays[f"arr_{i}"])
        self.history = state["history"]
        log.info("Resuming from step %d", step_of(model))

    def on_train_batch_end(self, batch: int, logs: Scores | None = None) -> None:
        # An epoch's last step waits for `on_epoch_end`, which adds its line of history.
        if self._is_due() and step_of(self.model) % self._steps_per_epoch:
            self._save()

    def on_epoch_end(self, epoch: int, logs: Scores | None = None) -> None:
        for name, value in (logs or {}).items():
            self.history.setdefault(name, []).append(float(np.mean(value)))
        if self._is_due():
            self._save()

    @contextlib.contextmanager
    def catching_interrupts(self) -> Iterator[None]:
        """Holds the first Ctrl-C until a step has ended and been saved."""
        if self.path is None or threading.current_thread() is not threading.main_thread():
            yield
            return

        def remember(*_: object) -> None:
            self._interrupted = True
            signal.signal(signal.SIGINT, previous)

        previous = signal.signal(signal.SIGINT, remember)
        try:
            yield
        finally:
            signal.signal(signal.SIGINT, previous)

    def _is_due(self) -> bool:
        due = self._interrupted or time.monotonic() - self._saved_at >= self._seconds
        return self.path is not None and self.is_consistent() and bool(self.workers.sum(int(due)))

    def _is_own(self, variable: keras.Variable) -> bool:
        return any(variable is own for own in self.own)

    def _save(self) -> None:
        arrays = [
            self.workers.joined(v.numpy()) if self._is_own(v) else v.numpy()
            for v in self._variables()
        ]
        if self.path is not None and self._write:
            version = run_folder.FORMAT_VERSION
            state = {"format_version": version, "identity": self._identity, "history": self.history}
            with atomic.replacing(self.path) as draft:
                np.savez(draft, *arrays, keras_hyperbolic=json.dumps(state))
        self._saved_at = time.monotonic()
        if self._interrupted:
            raise KeyboardInterrupt("Repeat the command with --resume to go on.")

    def _variables(self) -> list[keras.Variable]:
        return [*self.model.variables, *self.model.optimizer.variables]
