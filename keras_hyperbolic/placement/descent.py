"""A bare training loop, as `fit` would take longer to start than these few steps take."""

import math
from collections.abc import Callable, Iterable, Sequence

import keras
import tensorflow as tf

from keras_hyperbolic._utils.typing import Tensor


def descend(
    loss: Callable[..., Tensor],
    module: tf.Module,
    batches: Iterable[Sequence[Tensor]],
    steps: int,
    rate: float,
) -> None:
    """Trains `module` with Adam, at a rate that rises for a tenth of the steps and then falls."""
    warmup, weights = math.ceil(steps / 10), list(module.trainable_variables)
    schedule = keras.optimizers.schedules.CosineDecay(
        0.0, max(steps - warmup, 1), warmup_target=rate, warmup_steps=warmup
    )
    optimizer = keras.optimizers.Adam(schedule)
    optimizer.build(weights)

    @tf.function(autograph=False, reduce_retracing=True)
    def step(*batch: Tensor) -> None:
        with tf.GradientTape() as tape:
            value = loss(*batch)
        optimizer.apply(tape.gradient(value, weights), weights)

    for batch in batches:
        step(*batch)
