"""A space whose curvature is learned: its weights, and the fixed spaces that it passes through."""

from typing import TYPE_CHECKING, TypeVar, cast

from keras_hyperbolic._utils.typing import Config, Tensor
from keras_hyperbolic.geometry._arrays import namespace
from keras_hyperbolic.manifolds.base import Manifold
from keras_hyperbolic.manifolds.hyperbolic import Hyperbolic
from keras_hyperbolic.manifolds.product import Product

if TYPE_CHECKING:
    import keras

M = TypeVar("M", bound=Manifold)


def weights_of(manifold: Manifold) -> "keras.Layer | None":
    """The layer that holds the space's own weights, if it has any."""
    return getattr(manifold, "weights_layer", None)


def frozen(manifold: M, initial: bool = False) -> M:
    """The space with its curvature fixed at the present or the `initial` value."""
    if not manifold.learnable:
        return manifold
    if isinstance(manifold, Product):
        return cast(M, Product([(frozen(space, initial), dim) for space, dim in manifold.factors]))
    space = cast(Hyperbolic, manifold)
    return cast(M, type(space)(space._initial if initial else space.curvature))


def rescaled(manifold: Manifold, x: Tensor) -> Tensor:
    """Coordinates of the space as it began, scaled to its present curvature."""
    if not manifold.learnable:
        return x
    if isinstance(manifold, Product):
        parts = zip(manifold.factors, manifold.split(x), strict=True)
        return namespace(x).concatenate([rescaled(space, part) for (space, _), part in parts], -1)
    space = cast(Hyperbolic, manifold)
    return x * (space._initial**0.5 / space._root(x))


def describe(manifold: Manifold) -> Config:
    """The space with its present curvature, as JSON that `get_manifold` reads without Keras."""
    return {"name": manifold.name} | frozen(manifold).get_config()
