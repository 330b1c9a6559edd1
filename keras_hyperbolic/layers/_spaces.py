"""Refuses the default `manifold`, the unit ball, where the points are known to lie elsewhere."""

from collections.abc import Container, Iterable

import keras

from keras_hyperbolic._keras import backend
from keras_hyperbolic._utils.typing import Point
from keras_hyperbolic.manifolds import Manifold
from keras_hyperbolic.manifolds.poincare_ball import is_unit_ball


def refuse_other_spaces(layer: keras.Layer, inputs: object) -> None:
    """Raises if a layer that was given no manifold gets the points of another space."""
    for x in filter(_is_tensor, keras.tree.flatten(inputs)):
        _refuse(layer, [backend.tag_of(x, "manifold")])
    # Any op between two layers drops the first one's mark.
    _refuse(layer, _spaces_of_model(but=layer._flatten_layers()))


def marked(points: Point, manifold: Manifold) -> Point:
    """Notes their space on a layer's outputs. A loss never sees that, so it is checked here."""
    model = backend.outermost()
    shapes = [x.shape for x in getattr(model, "outputs", None) or ()]
    if any(len(shape) > 2 and shape[-2] == 2 for shape in shapes):  # Pairs of points.
        for loss in keras.tree.flatten(getattr(model, "loss", None)):
            if getattr(loss, "_assumes_ball", False):
                _refuse(loss, _spaces_of_model())
    for x in keras.tree.flatten(points):
        backend.tag(x, "manifold", manifold)
    return points


def _is_tensor(x: object) -> bool:
    return keras.ops.is_tensor(x) or isinstance(x, keras.KerasTensor)


def _spaces_of_model(but: Container[keras.Layer] = ()) -> list[Manifold]:
    """Those in which its layers make points of what is no point."""
    makers = (x for x in backend.layers_called() if not getattr(x, "_takes_points", True))
    return [layer.manifold for layer in makers if layer not in but]


def _refuse(piece: object, spaces: Iterable[Manifold | None]) -> None:
    known = [space for space in spaces if space is not None]
    if known and not any(map(is_unit_ball, known)):
        raise ValueError(
            f"{type(piece).__name__} was given no `manifold`, and so expects the unit ball, but "
            f"the points lie in {known[0]}. Give it the `manifold=` of the layer that makes them."
        )
