"""The sentence model's bidirectional GRU, with the layer normalization that Keras's lacks."""

from typing import Any

import keras
from keras import ops

from keras_hyperbolic._keras.registration import PACKAGE
from keras_hyperbolic._utils import checks
from keras_hyperbolic._utils.typing import Config, Shape, Tensor


@keras.saving.register_keras_serializable(PACKAGE)
class LayerNormGRU(keras.layers.Layer):
    """Turns masked `[batch, time, features]` into both directions' last states, `[batch, 2 units]`.

    The inputs are projected for all times at once, and one loop steps both directions. With
    `pooling`, the standardized mean of the inputs follows the states.
    """

    def __init__(self, units: int, seed: int = 0, pooling: bool = False, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.units, self.seed, self.pooling = checks.integer("units", units), seed, pooling
        self.rnn = keras.layers.RNN(
            _TwoWayCell(units, seed, dtype=self.dtype_policy), dtype=self.dtype_policy
        )

    def build(self, input_shape: Shape) -> None:
        gates = 3 * self.units
        initializer = keras.initializers.GlorotUniform(self.seed)
        self.kernel = self.add_weight((input_shape[-1], 2 * gates), initializer, name="kernel")
        self.gain = self.add_weight((2, gates), "ones", name="gain")
        self.bias = self.add_weight((2, gates), "zeros", name="bias")
        self.rnn.build((*input_shape[:2], 2 * (gates + 1)))

    def call(self, inputs: Tensor, mask: Tensor = None) -> Tensor:
        present = ops.ones_like(inputs[..., :1])
        if mask is not None:
            present = ops.cast(mask, inputs.dtype)[..., None]
        forward, backward = (
            ops.concatenate([_standardized(x) * self.gain[i] + self.bias[i], present], axis=-1)
            for i, x in enumerate(ops.split(ops.matmul(inputs, self.kernel), 2, axis=-1))
        )
        states = self.rnn(ops.concatenate([forward, ops.flip(backward, axis=1)], axis=-1))
        if not self.pooling:
            return states
        return ops.concatenate([states, _standardized(ops.sum(inputs * present, axis=1))], axis=-1)

    def compute_output_shape(self, input_shape: Shape) -> Shape:
        return input_shape[0], 2 * self.units + self.pooling * input_shape[-1]

    def compute_mask(self, inputs: Tensor, mask: Tensor = None) -> None:
        return None

    def get_config(self) -> Config:
        return super().get_config() | {
            "units": self.units,
            "seed": self.seed,
            "pooling": self.pooling,
        }


class _TwoWayCell(keras.layers.Layer):
    """Takes each direction's projected input, followed by 1 for a word or 0 for padding."""

    def __init__(self, units: int, seed: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.units, self.seed = units, seed
        self.state_size = self.output_size = 2 * units

    def build(self, input_shape: Shape) -> None:
        shape = self.units, 3 * self.units
        self.kernels = [
            self.add_weight(
                shape, keras.initializers.Orthogonal(seed=self.seed + i), name=f"kernel_{i}"
            )
            for i in range(2)
        ]
        self.gain = self.add_weight((2, shape[1]), keras.initializers.Constant(0.5), name="gain")

    def call(self, inputs: Tensor, states: list[Tensor]) -> tuple[Tensor, list[Tensor]]:
        x = ops.reshape(inputs, (-1, 2, 3 * self.units + 1))
        state = ops.reshape(states[0], (-1, 2, self.units))
        recurrent = ops.stack([ops.matmul(state[:, i], self.kernels[i]) for i in range(2)], axis=1)
        reset_x, update_x, new_x = ops.split(x[..., :-1], 3, axis=-1)
        reset_h, update_h, new_h = ops.split(_standardized(recurrent) * self.gain, 3, axis=-1)
        candidate = ops.tanh(new_x + ops.sigmoid(reset_x + reset_h) * new_h)
        # The update gate starts mostly shut, so that a sentence's first words reach its end.
        state = state + x[..., -1:] * ops.sigmoid(update_x + update_h - 2) * (candidate - state)
        state = ops.reshape(state, (-1, 2 * self.units))
        return state, [state]


def _standardized(x: Tensor) -> Tensor:
    centred = x - ops.mean(x, axis=-1, keepdims=True)
    return centred * ops.rsqrt(ops.mean(centred * centred, axis=-1, keepdims=True) + 1e-5)
