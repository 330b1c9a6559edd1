"""A classification head whose classes are points."""

import math
from typing import Any, Self

import keras
from keras import ops

from keras_hyperbolic._keras.backend import Policy
from keras_hyperbolic._keras.registration import PACKAGE
from keras_hyperbolic._utils import checks
from keras_hyperbolic._utils.typing import Point, Shape, Tensor
from keras_hyperbolic.layers import _points
from keras_hyperbolic.layers._head import Head
from keras_hyperbolic.manifolds import Manifold
from keras_hyperbolic.manifolds.features import direction_size


@keras.saving.register_keras_serializable(PACKAGE)
class PoincareClassifier(Head):
    """Classifies points by their distance to a learned point for each class.

    A logit is `-distance / temperature`, where the temperature is learned too.

    Args:
        num_classes: The number of classes.
        initial_temperature: The temperature before training.
        coordinates: The form of `class_points`, `"ball"` or `"polar"`.
        activation: Activation function, as in `Dense`. Without one, the layer returns logits, for
            a loss with `from_logits=True`.
        multi_label: Whether each class also learns a radius, within which its logit is positive.
            A sigmoid needs that, so `activation="sigmoid"` implies it.
        manifold: The space. Defaults to `kh.manifolds.PoincareBall()`.
        seed: Seed for the initializer of the classes.
        dtype: The dtype policy. The layer computes and returns at least float32.

    Input shape: `(..., d)`, or a polar pair.

    Output shape: `(..., num_classes)`.

    Example:

    >>> import keras_hyperbolic as kh
    >>> layers = [kh.layers.PoincareReparam(8), PoincareClassifier(10, activation="softmax")]
    >>> model = keras.Sequential([keras.Input((32,)), *layers])
    >>> model.compile("adam", "sparse_categorical_crossentropy")

    Reference: [Khrulkov et al., 2020](https://arxiv.org/abs/1904.02239)
    """

    def __init__(
        self,
        num_classes: int,
        initial_temperature: float = 0.5,
        coordinates: str = "ball",
        *,
        activation: _points.Activation = None,
        multi_label: bool = False,
        manifold: Manifold | None = None,
        seed: int | None = None,
        dtype: Policy = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(num_classes, activation, manifold, coordinates, seed, dtype, **kwargs)
        if isinstance(initial_temperature, str) or callable(initial_temperature):
            expected = f"a number. For an activation, write `activation={initial_temperature!r}`"
            raise checks.invalid("initial_temperature", expected, initial_temperature)
        self.initial_temperature = checks.number("initial_temperature", initial_temperature)
        self.multi_label = checks.one_of("multi_label", multi_label, (False, True))
        self.signed = multi_label or self.activation is keras.activations.sigmoid

    @classmethod
    def from_vectors(
        cls, vectors: _points.Rows, *, manifold: Manifold | None = None, **kwargs: Any
    ) -> Self:
        """Returns a head whose classes start at trained points.

        Args:
            vectors: `Vectors`, such as `run.vectors`, or an array of coordinates.
            manifold: The space. Defaults to that of the `Vectors`, or else to the unit ball.
            **kwargs: Other arguments of the layer. `trainable=False` freezes it.
        """
        points, manifold = _points.trained_points(vectors, manifold)
        kwargs.setdefault("coordinates", _points.form_for(manifold, points))
        layer = cls(len(points), manifold=manifold, **kwargs)
        layer.build((None, points.shape[1]))
        layer.classes.assign(manifold.to_features(points))
        return layer

    def build(self, input_shape: Shape) -> None:
        width = direction_size(self.manifold, self._dim(input_shape)) + self.manifold.extra_features
        initializer = keras.initializers.RandomNormal(0, 0.1, self.seed)
        self.classes = self.add_weight((self.num_classes, width), initializer, name="classes")
        self.log_temperature = self.add_weight(
            (),
            keras.initializers.Constant(math.log(self.initial_temperature)),
            name="log_temperature",
        )
        if self.signed:  # About the distance between two points before training.
            start = keras.initializers.Constant(1.5)
            self.radii = self.add_weight((self.num_classes,), start, name="radii")

    @property
    def class_points(self) -> Point:
        """The point of each class, in the form that `coordinates` names."""
        return self._in_form(self.manifold.from_features(ops.convert_to_tensor(self.classes)))

    def _logits(self, inputs: Point, training: bool) -> Tensor:
        classes = self.manifold.from_features(ops.convert_to_tensor(self.classes))
        distances = _points.distances_to(self.manifold, inputs, classes)
        beyond = distances - self.radii if self.signed else distances
        return beyond * -ops.exp(-self.log_temperature)
