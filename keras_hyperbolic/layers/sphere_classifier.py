"""A classification head on the unit sphere."""

from typing import Any

import keras
from keras import ops

from keras_hyperbolic._keras.backend import Policy
from keras_hyperbolic._keras.registration import PACKAGE
from keras_hyperbolic._utils import checks
from keras_hyperbolic._utils.typing import Shape, Tensor
from keras_hyperbolic.constraints import OnSphere
from keras_hyperbolic.geometry import sphere
from keras_hyperbolic.layers._head import Head
from keras_hyperbolic.layers._points import Activation, Initializer
from keras_hyperbolic.manifolds import Sphere


@keras.saving.register_keras_serializable(PACKAGE)
class SphereClassifier(Head):
    """Returns the cosine between its input and a learned unit vector for each class.

    Train it with `kh.losses.AngularMarginLoss`. The largest cosine is the predicted class, and a
    low one tells of an input that is like no class. The class vectors are marked `OnSphere`, so
    `RiemannianSphereSGD` and `RiemannianAdam` move them along the sphere.

    Args:
        num_classes: The number of classes.
        activation: Activation function, as in `Dense`.
        scale: What the cosines are multiplied by. Defaults to 1, or with an activation to 8. A
            softmax of plain cosines can never be sure, and one of far larger multiples gives
            probabilities so small that Keras's losses clip them.
        kernel_initializer: Initializer for the class vectors, `(num_classes, d)`, which are then
            normalized. By default they lie in random directions.
        seed: Seed for the default initializer.
        dtype: The dtype policy. The layer computes and returns at least float32.

    Input shape: `(..., d)`. The inputs need not have unit length.

    Output shape: `(..., num_classes)`.

    Example:

    >>> import keras_hyperbolic as kh
    >>> model = keras.Sequential([keras.Input((32,)), keras.layers.Dense(16), SphereClassifier(10)])
    >>> model.compile("adam", kh.losses.AngularMarginLoss(), metrics=["accuracy"])

    Reference: [Wang et al., 2018](https://arxiv.org/abs/1801.09414)
    """

    _has_one_space = True

    def __init__(
        self,
        num_classes: int,
        activation: Activation = None,
        *,
        scale: float | None = None,
        kernel_initializer: Initializer = None,
        seed: int | None = None,
        dtype: Policy = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(num_classes, activation, Sphere(), None, seed, dtype, **kwargs)
        usual = 1.0 if self.activation is keras.activations.linear else 8.0
        self.scale = usual if scale is None else checks.number("scale", scale)
        self.kernel_initializer = keras.initializers.get(kernel_initializer)

    def build(self, input_shape: Shape) -> None:
        draw = self.kernel_initializer or keras.initializers.RandomNormal(seed=self.seed)
        self.classes = self.add_weight(
            (self.num_classes, self._dim(input_shape)),
            lambda shape, dtype=None: sphere.normalize(ops.convert_to_tensor(draw(shape, dtype))),
            constraint=OnSphere(),
            name="classes",
        )

    @property
    def class_points(self) -> Tensor:
        """The unit vector of each class."""
        return sphere.normalize(ops.convert_to_tensor(self.classes))

    def _logits(self, inputs: Tensor, training: bool) -> Tensor:
        # In training they are unit vectors already, and JoSE's rule needs their whole gradient.
        classes = ops.convert_to_tensor(self.classes) if training else self.class_points
        return self.scale * ops.matmul(sphere.normalize(inputs), ops.transpose(classes))
