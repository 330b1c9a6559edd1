"""The step of a model whose weights are mirrored on several replicas."""

from typing import Any

import keras

from keras_hyperbolic import _backend
from keras_hyperbolic.training.strategies import is_multi_worker

if _backend.TENSORFLOW:
    pass


class MultiWorkerMixin:
    """Lets a model's stock `fit` and `evaluate` run under `MultiWorkerMirroredStrategy`.

    Put it before the Keras class. Under any other strategy or back end it changes nothing.

    >>> class MyModel(MultiWorkerMixin, keras.Model):
    ...     pass
    >>> inputs = keras.Input((3,))
    >>> model = MyModel(inputs, keras.layers.Dense(1)(inputs))
    """

    def _maybe_symbolic_build(self: Any, iterator: Any = None, data_batch: Any = None) -> None:
        # Keras averages the replicas' first batches, which fails across workers, and on integers.
        if iterator is not None and is_multi_worker(self):
            data_batch = _first_local_batch(self.distribute_strategy, iterator)
            iterator = None
        super()._maybe_symbolic_build(iterator, data_batch)  # type: ignore[misc]

    def _make_function(self: Any, step_function: Any, *args: Any, **kwargs: Any) -> Any:
        make = super()._make_function  # type: ignore[misc]
        if not is_multi_worker(self):
            return make(step_function, *args, **kwargs)
        # Keras reduces the logs along axis 0, which scalars do not have.
        return make(lambda data: keras.tree.map_structure(lambda x: x[None], step_function(data)))


def _first_local_batch(strategy: Any, epoch: Any) -> Any:
    _, _, batches = next(iter(epoch))
    return strategy.experimental_local_results(next(batches))[0]
