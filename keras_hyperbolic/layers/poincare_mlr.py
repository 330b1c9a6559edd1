"""A classification head whose classes are hyperplanes."""

from typing import Any

import keras
from keras import ops

from keras_hyperbolic._keras.backend import Policy
from keras_hyperbolic._keras.registration import PACKAGE
from keras_hyperbolic._utils.typing import Point, Shape, Tensor
from keras_hyperbolic.layers._head import Head, plane_logits
from keras_hyperbolic.layers._points import Activation, Initializer, Regularizer
from keras_hyperbolic.manifolds import Manifold
from keras_hyperbolic.manifolds.features import direction_size


@keras.saving.register_keras_serializable(PACKAGE)
class PoincareMLR(Head):
    """Multinomial logistic regression in hyperbolic space.

    Each class has a hyperplane, and its logit is `2 |z|` times the signed distance to that plane.
    The plane crosses the direction of the kernel's column `z` at a right angle, `2 r` from the
    origin, where `r` is the class's bias. In the unit ball, with `λ = 2 / (1 - |x|²)`, that is

    `2 |z| asinh(λ (x · z / |z|) cosh(2 r) - (λ - 1) sinh(2 r))`

    Args:
        num_classes: The number of classes.
        activation: Activation function, as in `Dense`. Without one, the layer returns logits, for
            a loss with `from_logits=True`.
        manifold: The space. Defaults to `kh.manifolds.PoincareBall()`.
        kernel_initializer: Initializer for the kernel. Defaults to Glorot's uniform.
        bias_initializer: Initializer for the bias.
        kernel_regularizer: Regularizer for the kernel.
        bias_regularizer: Regularizer for the bias.
        seed: Seed for the default kernel initializer.
        dtype: The dtype policy. The layer computes and returns at least float32.

    Input shape: `(..., d)`, or a polar pair.

    Output shape: `(..., num_classes)`.

    Example:

    >>> import keras_hyperbolic as kh
    >>> layers = [kh.layers.PoincareReparam(8), PoincareMLR(10, activation="softmax")]
    >>> model = keras.Sequential([keras.Input((32,)), *layers])
    >>> model.compile("adam", "sparse_categorical_crossentropy")

    Reference: [Shimizu et al., 2021](https://arxiv.org/abs/2006.08210)
    """

    def __init__(
        self,
        num_classes: int,
        activation: Activation = None,
        *,
        manifold: Manifold | None = None,
        kernel_initializer: Initializer = None,
        bias_initializer: Initializer = "zeros",
        kernel_regularizer: Regularizer = None,
        bias_regularizer: Regularizer = None,
        seed: int | None = None,
        dtype: Policy = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(num_classes, activation, manifold, None, seed, dtype, **kwargs)
        self._set_options(
            kernel_initializer, bias_initializer, kernel_regularizer, bias_regularizer
        )

    def build(self, input_shape: Shape) -> None:
        axes = direction_size(self.manifold, self._dim(input_shape))
        self.kernel = self._add_kernel((axes, self.num_classes))
        self.bias = self._add_bias(self.num_classes)

    def _logits(self, inputs: Point, training: bool) -> Tensor:
        kernel, bias = ops.convert_to_tensor(self.kernel), ops.convert_to_tensor(self.bias)
        return plane_logits(self.manifold, inputs, 2 * kernel, 2 * bias)
