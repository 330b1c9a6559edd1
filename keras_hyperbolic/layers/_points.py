"""What the layers on a manifold share: the manifold, and the form in which points travel."""

import itertools
import math
from collections.abc import Callable
from typing import Any, Self, TypeAlias

import keras
import numpy as np
from keras import ops
from numpy.typing import ArrayLike

from keras_hyperbolic._keras import sharing
from keras_hyperbolic._keras.backend import Policy, geometry_dtype
from keras_hyperbolic._keras.configs import arguments_of
from keras_hyperbolic._keras.faults import Checks
from keras_hyperbolic._utils import checks
from keras_hyperbolic._utils.typing import Config, Point, Shape, Tensor
from keras_hyperbolic.geometry._arrays import finfo, safe_sqrt
from keras_hyperbolic.geometry.poincare import is_polar
from keras_hyperbolic.layers import _spaces
from keras_hyperbolic.manifolds import Manifold
from keras_hyperbolic.manifolds.base import map_point, restore_manifold
from keras_hyperbolic.manifolds.features import direction_size
from keras_hyperbolic.manifolds.hyperbolic import Hyperbolic
from keras_hyperbolic.manifolds.learning import describe, frozen, weights_of
from keras_hyperbolic.manifolds.poincare_ball import or_unit_ball
from keras_hyperbolic.vectors.coordinates import checked, lost_in_float32
from keras_hyperbolic.vectors.table import Vectors

Rows = Vectors | ArrayLike
"""Trained points: `Vectors`, or their coordinates `[rows, d]`."""
Activation: TypeAlias = str | Callable[[Tensor], Tensor] | None
Initializer: TypeAlias = str | Config | Callable[..., Tensor] | None
Regularizer: TypeAlias = str | Config | keras.Regularizer | None


class PointLayer(keras.layers.Layer):
    """Takes points of `manifold` in either form, and gives them in that of `coordinates`."""

    _takes_points = _gives_points = True
    _has_one_space = False

    def _set_space(self, manifold: Manifold | str | None, coordinates: str | None) -> None:
        self.manifold = or_unit_ball(manifold)
        self.manifold_weights = weights_of(self.manifold)  # So that Keras trains and saves them.
        self.coordinates = checks.one_of("coordinates", coordinates, ("ball", "polar", None))
        self._assumes_ball = manifold is None and self._takes_points
        self._share, self._checks = sharing.Share(self.manifold), Checks()

    def _set_options(
        self,
        kernel_initializer: Initializer,
        bias_initializer: Initializer,
        kernel_regularizer: Regularizer,
        bias_regularizer: Regularizer,
    ) -> None:
        self.kernel_initializer = keras.initializers.get(kernel_initializer)
        self.bias_initializer = keras.initializers.get(bias_initializer)
        self.kernel_regularizer = keras.regularizers.get(kernel_regularizer)
        self.bias_regularizer = keras.regularizers.get(bias_regularizer)

    def _add_kernel(self, shape: Shape, name: str = "kernel") -> keras.Variable:
        start = self.kernel_initializer or keras.initializers.GlorotUniform(self.seed)
        return self.add_weight(shape, start, regularizer=self.kernel_regularizer, name=name)

    def _add_bias(self, size: int, name: str = "bias") -> keras.Variable:
        start, regularizer = self.bias_initializer, self.bias_regularizer
        return self.add_weight((size,), start, regularizer=regularizer, name=name)

    @property
    def metrics(self) -> list[keras.Metric]:
        return super().metrics + self._checks.watchers()

    def __call__(self, *args: Any, **kwargs: Any) -> Point:
        self._checks.offer()
        if self._assumes_ball:
            _spaces.refuse_other_spaces(self, (args, kwargs))
        outputs = super().__call__(*args, **kwargs)
        return _spaces.marked(outputs, self.manifold) if self._gives_points else outputs

    def _gives_pairs(self, given_pairs: bool = False) -> bool:
        """Whether the layer gives `(direction, radius)`. With no `coordinates`, as it was given."""
        if self.coordinates is None:
            return given_pairs
        return self.coordinates == "polar" and isinstance(self.manifold, Hyperbolic)

    def _in_form(self, point: Point, given_pairs: bool = False) -> Point:
        if self._gives_pairs(given_pairs):
            return self.manifold.from_coordinates(point)
        return self.manifold.to_coordinates(point)

    def _point_shape(self, batch: Shape, dim: int, given_pairs: bool = False) -> Shape:
        if self._gives_pairs(given_pairs):
            return (*batch, direction_size(self.manifold, dim)), tuple(batch)
        return (*batch, dim)

    def _point_mask(self, mask: Tensor, given_pairs: bool = False) -> Point:
        return (mask, mask) if self._gives_pairs(given_pairs) else mask

    def get_config(self) -> Config:
        own = {} if self._has_one_space else {"manifold": self._share.get_config()}
        return super().get_config() | arguments_of(self) | own

    @classmethod
    def from_config(cls, config: Config) -> Self:
        def make(config: Config) -> "PointLayer":
            if "manifold" not in config:
                return cls(**config)
            return cls(**config | {"manifold": restore_manifold(config["manifold"])})

        return sharing.restore_own(config, make)


class PointMap(PointLayer):
    """Gives a point for each of its first input's, by default in the same form."""

    def __init__(
        self,
        coordinates: str | None = None,
        *,
        manifold: Manifold | str | None = None,
        dtype: Policy = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(dtype=geometry_dtype(dtype), **kwargs)
        self._set_space(manifold, coordinates)
        self.supports_masking = True

    def _from_tangent(self, v: Tensor, given_pairs: bool = False) -> Point:
        space: Any = self.manifold
        return (
            space.from_tangent_polar(v) if self._gives_pairs(given_pairs) else space.from_tangent(v)
        )

    def _shape_like(self, shape: Shape, dim: int | None = None) -> Shape:
        *batch, width = vector_shape(self.manifold, shape)
        return self._point_shape(tuple(batch), dim or width, is_pair_shape(shape))

    def compute_output_shape(self, input_shape: Shape) -> Shape:
        return self._shape_like(input_shape)

    def compute_mask(self, inputs: Point, mask: Point = None) -> Point:
        return self._point_mask(first(mask), is_polar(inputs))


def first(point: Point) -> Tensor:
    """A point's coordinates or its direction; or the mask, of a point's masks."""
    return keras.tree.flatten(point)[0]


def shares_of(points: Point, *factors: Tensor) -> Tensor:
    """A share for each of `[..., n]` points, in proportion to the masks and weights not None."""
    shares = ops.ones_like(first(points)[..., 0])
    for factor in map(first, factors):
        shares = shares if factor is None else shares * ops.cast(factor, shares.dtype)
    return ops.divide_no_nan(shares, ops.sum(shares, axis=-1, keepdims=True))


def flattened(points: Point) -> Point:
    """Points `[..., d]` as `[n, d]`."""
    batch = ops.shape(first(points))[:-1]
    return map_point(lambda x: ops.reshape(x, (math.prod(batch), *x.shape[len(batch) :])), points)


def shaped_as(rows: Point, like: Point) -> Point:
    """Undoes `flattened(like)`."""
    batch = ops.shape(first(like))[:-1]
    return map_point(lambda x: ops.reshape(x, (*batch, *x.shape[1:])), rows)


def axis_lengths(manifold: Manifold, like: Tensor) -> Tensor:
    """How long each axis's unit vector is at the origin: 2 in the ball, and 0 if not tangent."""
    space, axes = frozen(manifold, initial=True), np.eye(like.shape[-1], dtype=finfo(like).dtype)
    axes = space.project_tangent(origin := space.origin(axes), axes)
    return ops.cast(safe_sqrt(space.inner(origin, axes, axes)), like.dtype)


def is_pair_shape(shape: Shape) -> bool:
    return len(shape) > 0 and not isinstance(shape[0], int | None)


def vector_shape(manifold: Manifold, shape: Shape) -> Shape:
    """The shape of the coordinates of a point that has `shape` in either form."""
    if not is_pair_shape(shape):
        return tuple(shape)
    if (
        len(shape) != 2
        or len(shape[0]) != len(shape[1]) + 1
        or not isinstance(manifold, Hyperbolic)
    ):
        raise ValueError(
            f"Expected a point of {manifold}: one tensor, or in a hyperbolic space a "
            f"`(direction, radius)` pair. Received: input_shape={shape}"
        )
    return (*shape[0][:-1], shape[0][-1] + manifold.extra_coordinates)


def broadcast(a: Shape, b: Shape) -> Shape:
    return ops.add(keras.KerasTensor(a), keras.KerasTensor(b)).shape


def norm_logit(initial_norm: float) -> float:
    norm = checks.number("initial_norm", initial_norm, 0, 1)
    return math.log(norm / (1 - norm))


def distances_to(manifold: Manifold, points: Point, table: Point) -> Tensor:
    """From points of any rank, `[..., d]`, to each of `m` others: `[..., m]`."""
    if len(first(points).shape) == 2:
        return manifold.pairwise_distance(points, table)
    return shaped_as(manifold.pairwise_distance(flattened(points), table), points)


def trained_points(vectors: Rows, manifold: Manifold | None) -> tuple[np.ndarray, Manifold]:
    """The coordinates that a layer starts from, and their space."""
    if not isinstance(vectors, Vectors):
        manifold = or_unit_ball(manifold)
        return checked(manifold, vectors), manifold
    manifold = or_unit_ball(manifold or vectors.manifold)
    # The same coordinates lie at other distances under another curvature.
    own, given = describe(vectors.manifold), describe(manifold)
    for name, value in own.items():
        pairs = itertools.zip_longest(*map(keras.tree.flatten, (value, given.get(name))))
        if not all(a == b or _close(a, b) for a, b in pairs):
            what = "geometry" if name == "name" else name
            raise checks.invalid("manifold", f"the vectors' {what}, {value!r}", manifold)
    return checked(manifold, vectors.vectors), manifold


def _close(a: object, b: object) -> bool:
    return isinstance(a, float) and isinstance(b, float) and math.isclose(a, b, rel_tol=1e-5)


def form_for(manifold: Manifold, points: np.ndarray) -> str:
    """The `coordinates` that keep `points` whole in float32: one vector, unless they are deep."""
    deep = isinstance(manifold, Hyperbolic) and lost_in_float32(manifold, points)
    return "polar" if deep else "ball"
