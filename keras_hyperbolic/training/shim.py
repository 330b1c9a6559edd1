"""All that a built-in model's `fit` adds to Keras's.

Our datasets start at the optimizer's step, a schedule that `follows_fit` learns the call's length,
steps run several at a time where nobody could tell, and on a CPU they are fused. All of it ends
with the call.
"""

import contextlib
import warnings
from collections.abc import Iterable, Iterator
from typing import Any

import keras

from keras_hyperbolic._keras import backend
from keras_hyperbolic.data.sampler import WHOLE, Sampler, Share
from keras_hyperbolic.distribute import strategies
from keras_hyperbolic.distribute.strategies import STEPS_AT_ONCE
from keras_hyperbolic.optimizers.fit_decay import FitDecay

_RATE_SETTERS = (keras.callbacks.LearningRateScheduler, keras.callbacks.ReduceLROnPlateau)
_BATCH_HOOKS = ("on_batch_begin", "on_batch_end", "on_train_batch_begin", "on_train_batch_end")


@contextlib.contextmanager
def adapted(model: keras.Model, arguments: dict[str, Any]) -> Iterator[dict[str, Any]]:
    """Yields the arguments to give Keras's `fit`, in place of the user's."""
    x, callbacks = arguments.get("x", ()), listed(arguments.get("callbacks"))
    steps = arguments.get("steps_per_epoch") or _count_batches(arguments)
    changes = {"validation_data": same_each_time(model, arguments.get("validation_data"))}
    at_once, sampler = model.steps_per_execution, None
    shares = (c.share for c in callbacks if isinstance(getattr(c, "share", None), Share))
    share = next(shares, WHOLE)
    if hasattr(x, "sampler"):
        sampler = x.sampler.suited_to(model)
        changes["x"] = strategies.feed(model, sampler, lambda: step_of(model), steps, share)
        changes |= {"steps_per_epoch": None, "shuffle": False}
        # This dataset ends with the epoch, so no execution can overshoot.
        if at_once == 1 and not arguments.get("validation_steps"):
            at_once = min(map(_steps_between_calls, callbacks), default=STEPS_AT_ONCE)
    hand_rate_to(callbacks, model)
    first = step_of(model) - arguments.get("initial_epoch", 0) * (steps or 0)
    given, model.steps_per_execution = model.steps_per_execution, at_once
    try:
        with (
            spanning(model, first, arguments.get("epochs", 1), steps),
            _fused(model, None if arguments.get("class_weight") else sampler, share, steps),
        ):
            yield arguments | changes
    finally:
        model.steps_per_execution = given


@contextlib.contextmanager
def _fused(
    model: keras.Model, sampler: Sampler | None, share: Share, steps: int | None
) -> Iterator[None]:
    """Lets the model's fused step take the place of Keras's, if it has one for this training."""
    if not (sampler and steps and (step := model._fused_step(sampler, share))):
        yield
        return
    from keras_hyperbolic.training.fused.step import TrainFunction

    with contextlib.closing(TrainFunction(model, step, sampler, share, steps)) as function:
        model.train_function = function
        try:
            yield
        finally:
            model.train_function = None


@contextlib.contextmanager
def spanning(model: keras.Model, first: int, epochs: int, steps: int | None) -> Iterator[None]:
    """Tells the optimizer and its schedule how long training is. An outer call overrules."""
    if steps and hasattr(model.optimizer, "_follow_fit"):
        model.optimizer._follow_fit(epochs, steps)
    schedule = backend.schedule_of(model.optimizer)
    if not (isinstance(schedule, FitDecay) and schedule.follows_fit and not schedule._fit_span):
        yield
    elif not steps:
        warnings.warn(
            "The length of this data cannot be known, so the learning rate will not follow it down "
            "to zero. Give `total_steps` to the builder or to `FitDecay`, or `steps_per_epoch` to "
            "`fit`.",
            stacklevel=6,
        )
        yield
    else:
        # The span is a constant in the traced step.
        schedule._fit_span, model.train_function = (first, first + epochs * steps), None
        try:
            yield
        finally:
            schedule._fit_span = model.train_function = None


def listed(callbacks: Any) -> list[keras.callbacks.Callback]:
    """`fit`'s callbacks, which may be None or a `CallbackList`."""
    return list(getattr(callbacks, "callbacks", callbacks) or [])


def sets_rate(callbacks: Iterable[keras.callbacks.Callback]) -> bool:
    return any(isinstance(callback, _RATE_SETTERS) for callback in callbacks)


def hand_rate_to(callbacks: Iterable[keras.callbacks.Callback], model: keras.Model) -> None:
    """For a callback that sets the rate, the decay that follows `fit` gives way to a plain rate."""
    schedule = backend.schedule_of(model.optimizer)
    if sets_rate(callbacks) and isinstance(schedule, FitDecay) and schedule.follows_fit:
        with strategies.scope(strategies.of(model)):
            backend.set_plain_rate(model.optimizer, schedule.rate)
        model.train_function = None


def same_each_time(model: keras.Model, data: Any) -> Any:
    """Data to evaluate on. One of our datasets keeps its length, and starts from step 0."""
    if not hasattr(data, "sampler"):
        return data
    return strategies.feed(model, data.sampler, lambda: 0, len(data))


def step_of(model: keras.Model) -> int:
    return backend.batches_seen(model.optimizer)


def _steps_between_calls(callback: keras.callbacks.Callback) -> int:
    """One, for a callback with a batch hook, unless it says that it can wait for more."""
    hooks = (
        (getattr(callback, name), getattr(keras.callbacks.Callback, name)) for name in _BATCH_HOOKS
    )
    watching = any(getattr(own, "__func__", own) is not stock for own, stock in hooks)
    return getattr(callback, "steps_between_calls", 1 if watching else STEPS_AT_ONCE)


def _count_batches(arguments: dict[str, Any]) -> int | None:
    x = arguments.get("x", ())
    if hasattr(x, "cardinality"):
        return max(int(x.cardinality() if callable(x.cardinality) else x.cardinality), 0) or None
    if isinstance(x, keras.utils.PyDataset):
        return x.num_batches
    if not hasattr(first := keras.tree.flatten(x)[0], "shape"):
        return None
    examples = int(len(first) * (1 - arguments.get("validation_split", 0)))
    return -(-examples // (arguments.get("batch_size") or 32))
