"""What the classification heads share."""

from typing import Any

import keras
from keras import ops

from keras_hyperbolic._keras import backend
from keras_hyperbolic._keras.backend import Policy, geometry_dtype
from keras_hyperbolic._utils import checks
from keras_hyperbolic._utils.typing import Point, Shape, Tensor
from keras_hyperbolic.layers import _points
from keras_hyperbolic.manifolds import Manifold


class Head(_points.PointLayer):
    """Turns points into a logit for each class, and refuses a loss that would misread those."""

    _gives_points = False
    signed = True
    """Whether a logit may be positive, as a sigmoid needs."""

    def __init__(
        self,
        num_classes: int,
        activation: _points.Activation,
        manifold: Manifold | None,
        coordinates: str | None,
        seed: int | None,
        dtype: Policy,
        **kwargs: Any,
    ) -> None:
        super().__init__(dtype=geometry_dtype(dtype), **kwargs)
        self.num_classes = checks.integer("num_classes", num_classes)
        self.activation = keras.activations.get(activation)
        self._set_space(manifold, coordinates)
        self.seed, self.supports_masking = seed, True
        self._misreading: str | None = None

    def _logits(self, inputs: Point, training: bool) -> Tensor:
        raise NotImplementedError

    def call(self, inputs: Point, training: bool = False) -> Tensor:
        # JAX's step calls no model, so what Keras's first call of it shows is remembered.
        if getattr(model := backend.outermost(), "compiled", False):
            self._misreading = self._fault_of(_loss_on(self, model))
        if training and self._misreading:
            raise ValueError(self._misreading)
        outputs = self.activation(self._logits(inputs, training))
        if self.activation is keras.activations.linear and _wants_probabilities(model):
            backend.tag(outputs, "logits", outputs)  # Keras's losses then take them as logits.
        return outputs

    def _fault_of(self, loss: keras.Loss | None) -> str | None:
        if loss is None or self.activation is not keras.activations.linear:
            return None
        name, binary = type(self).__name__, "binary" in _kind(loss)
        if binary and not self.signed:
            return (
                f"The logits of {name} are never positive, so no sigmoid of them passes 0.5. "
                "For several labels an example, give it `multi_label=True`."
            )
        if _takes_probabilities(loss):
            return (
                f"{name} returns logits, but the model's loss takes probabilities. Give the layer "
                f'`activation="{"sigmoid" if binary else "softmax"}"`, or the loss '
                "`from_logits=True`."
            )
        return None

    def _dim(self, input_shape: Shape) -> int:
        return _points.vector_shape(self.manifold, input_shape)[-1]

    def compute_output_shape(self, input_shape: Shape) -> Shape:
        return (*_points.vector_shape(self.manifold, input_shape)[:-1], self.num_classes)

    def compute_mask(self, inputs: Point, mask: Point = None) -> Tensor:
        return keras.tree.flatten(mask)[0]


def _loss_on(head: Head, model: keras.Model) -> keras.Loss | None:
    """The loss that a functional or sequential `model` applies straight to the head's output."""
    outputs = getattr(model, "outputs", None) or []
    losses = keras.tree.flatten(model.loss)
    names = list(getattr(model, "output_names", ()))
    if isinstance(model.loss, dict) and set(model.loss) <= set(names):
        losses = [model.loss.get(name) for name in names]
    elif len(losses) == 1 and not isinstance(model.loss, dict):
        losses = losses * len(outputs)
    pairs = zip(outputs, losses, strict=True) if len(outputs) == len(losses) else ()
    return next((loss for output, loss in pairs if backend.maker(output) is head), None)


def _wants_probabilities(model: keras.Layer | None) -> bool:
    """Whether the one loss of a model does. Of a subclassed model, no more can be known."""
    return getattr(model, "compiled", False) and _takes_probabilities(model.loss)  # type: ignore[union-attr]


def _kind(loss: object) -> str:
    name = loss if isinstance(loss, str) else getattr(loss, "__name__", type(loss).__name__)
    return {"bce": "binary_crossentropy"}.get(name.lower(), name.lower())


def _takes_probabilities(loss: Any) -> bool:
    known = isinstance(loss, str) or getattr(loss, "__module__", "").startswith("keras.")
    if not (known and "crossentropy" in _kind(loss)):
        return False
    return not (isinstance(loss, keras.Loss) and loss.get_config().get("from_logits"))


def plane_logits(manifold: Manifold, points: Point, normals: Tensor, offsets: Tensor) -> Tensor:
    """Signed distances to planes, each times the length of its column of `normals`."""
    lengths = ops.sqrt(ops.sum(normals * normals, axis=0) + 1e-12)
    return manifold.distance_to_planes(points, normals / lengths, offsets) * lengths
