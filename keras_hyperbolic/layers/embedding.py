"""Tables of points."""

from collections.abc import MutableMapping
from typing import Any, Self

import keras
import numpy as np
from keras import ops

from keras_hyperbolic._keras import sharing
from keras_hyperbolic._keras.backend import Policy
from keras_hyperbolic._keras.registration import PACKAGE
from keras_hyperbolic._utils import checks
from keras_hyperbolic._utils.typing import Config, Point, Shape, Tensor
from keras_hyperbolic.constraints import OnManifold
from keras_hyperbolic.geometry import sphere
from keras_hyperbolic.layers import _points
from keras_hyperbolic.layers._points import Initializer, Regularizer
from keras_hyperbolic.layers.row_embedding import RowEmbedding
from keras_hyperbolic.manifolds import Manifold, Sphere
from keras_hyperbolic.manifolds.features import direction_size
from keras_hyperbolic.manifolds.learning import frozen, rescaled
from keras_hyperbolic.vectors.coordinates import checked
from keras_hyperbolic.vectors.table import Vectors


@keras.saving.register_keras_serializable(PACKAGE)
class ManifoldEmbedding(_points.PointLayer, RowEmbedding):
    """Turns integer ids into points of a manifold, as `keras.layers.Embedding` does into vectors.

    With this library's optimizers, a step under TensorFlow costs only what the batch touches. An id
    out of range raises an error, or gives NaN in a compiled `predict`, which cannot raise.

    Args:
        input_dim: The number of ids.
        output_dim: The number of coordinates of a point.
        initial_norm: In a hyperbolic space, where the points start, as a norm in the unit ball.
        coordinates: `"ball"` returns a point as one tensor of coordinates. In a hyperbolic space,
            `"polar"` returns the pair `(direction, radius)`, which holds deep points in float32.
        reparameterize: If true, a row holds free features, which any optimizer can train. If false,
            it holds coordinates, which a Riemannian optimizer moves along the manifold.
        manifold: The space. Defaults to `kh.manifolds.PoincareBall()`.
        embeddings_initializer: Initializer for the coordinates, which are then put on the manifold.
            By default the points lie in random directions.
        embeddings_regularizer: Regularizer for the coordinates of all rows. It makes the gradient
            dense, which `activity_regularizer` does not.
        mask_zero: Whether id 0 is padding, to be masked.
        seed: Seed for the default initializer.
        dtype: The dtype policy. The layer computes in at least float32.

    Input shape: `(...)`.

    Output shape: `(..., output_dim)`.

    Example:

    >>> import keras_hyperbolic as kh
    >>> space = kh.manifolds.Lorentz()
    >>> table = ManifoldEmbedding(1000, 6, manifold=space)
    >>> a, b = keras.Input((), dtype="int32"), keras.Input((), dtype="int32")
    >>> distance = kh.layers.ManifoldDistance(manifold=space)([table(a), table(b)])
    >>> model = keras.Model([a, b], distance)
    >>> model.compile(kh.optimizers.LazyAdam(0.01), "mse")
    """

    _takes_points = False

    def __init__(
        self,
        input_dim: int,
        output_dim: int,
        initial_norm: float = 0.25,
        coordinates: str = "ball",
        reparameterize: bool = True,
        *,
        manifold: Manifold | None = None,
        embeddings_initializer: Initializer = None,
        embeddings_regularizer: Regularizer = None,
        mask_zero: bool = False,
        seed: int | None = None,
        dtype: Policy = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(
            input_dim,
            output_dim,
            embeddings_initializer=embeddings_initializer,
            embeddings_regularizer=embeddings_regularizer,
            mask_zero=mask_zero,
            seed=seed,
            dtype=dtype,
            **kwargs,
        )
        self.initial_norm = checks.number("initial_norm", initial_norm, 0, 1)
        self._set_space(manifold, coordinates)
        self.reparameterize = checks.one_of("reparameterize", reparameterize, (False, True))
        self._axes = direction_size(self.manifold, self.output_dim)
        # Rows of coordinates lie in the initial space, so that a growing curvature leaves none out.
        self._row_space = frozen(self.manifold, initial=True)

    @classmethod
    def from_vectors(
        cls,
        vectors: _points.Rows,
        *,
        manifold: Manifold | None = None,
        coordinates: str | None = None,
        **kwargs: Any,
    ) -> Self:
        """Returns a table whose rows start at trained points.

        Args:
            vectors: `Vectors`, such as `run.vectors`, or an array of coordinates.
            manifold: The space. Defaults to that of the `Vectors`, or else to the unit ball.
            coordinates: The form of the outputs. Defaults to `"ball"`, or to `"polar"` if some
                points are too deep for float32 coordinates.
            **kwargs: Other arguments of the layer. `trainable=False` freezes it.
        """
        points, manifold = _points.trained_points(vectors, manifold)
        needed = _points.form_for(manifold, points)
        layer = cls(
            len(points),
            points.shape[1],
            manifold=manifold,
            coordinates=coordinates or needed,
            **kwargs,
        )
        if needed == "polar" and not layer.reparameterize and layer.dtype != "float64":
            expected = "True, as some points are too deep for float32 coordinates"
            raise checks.invalid("reparameterize", expected, False)
        return layer._initialized_at(points)

    def _initialized_at(self, coordinates: np.ndarray) -> Self:
        self.build((None,))
        self.embeddings.assign(self._rows_at(coordinates))
        return self

    def build(self, input_shape: Shape | None = None) -> None:
        if self.reparameterize:
            self._add_table(self._axes + self.manifold.extra_features, self._initial_features)
        else:
            mark = OnManifold(self.manifold)
            mark.space = self._row_space
            self._add_table(self.output_dim, self._initial_coordinates, mark)

    def _initial_features(self, shape: Shape, dtype: str | None = None) -> Tensor:
        normal = keras.initializers.RandomNormal(seed=self.seed)
        directions = sphere.normalize(normal((self.input_dim, self._axes), dtype))
        logit = _points.norm_logit(self.initial_norm)
        return ops.pad(directions, [(0, 0), (0, self.manifold.extra_features)], "constant", logit)

    def _initial_coordinates(self, shape: Shape, dtype: str | None = None) -> Tensor:
        point = self._row_space.from_features(self._initial_features(shape, dtype))
        return self._row_space.to_coordinates(point)

    def _rows_at(self, coordinates: Tensor) -> Tensor:
        if self.reparameterize:
            return self.manifold.to_features(coordinates)
        return self._row_space.project(coordinates / rescaled(self.manifold, coordinates * 0 + 1))

    def _point_of(self, rows: Tensor) -> Point:
        if self.reparameterize:
            return self.manifold.from_features(rows)
        return rescaled(self.manifold, rows)

    def _coordinates_of(self, rows: Tensor) -> Tensor:
        return self.manifold.to_coordinates(self._point_of(rows))

    def call(self, inputs: Tensor, training: bool | None = None) -> Point:
        training = self._is_training(training)
        rows = super().call(inputs, training)
        if not (self.reparameterize or training):
            rows = self.embeddings.constraint(rows)  # `use_ema` leaves means, off the manifold.
        return self._in_form(self._point_of(rows))

    def compute_output_shape(self, input_shape: Shape) -> Shape:
        return self._point_shape(input_shape, self.output_dim)

    def compute_mask(self, inputs: Tensor, mask: Tensor = None) -> Point:
        return self._point_mask(super().compute_mask(inputs))

    def save_own_variables(self, store: MutableMapping[str, Tensor]) -> None:
        super().save_own_variables(store)
        if self.manifold_weights is not None and not self.reparameterize:
            store["initial_space"] = np.ones(())

    def load_own_variables(self, store: MutableMapping[str, Tensor]) -> None:
        if self.manifold_weights is None or self.reparameterize or not self.built:
            return super().load_own_variables(store)
        rows = np.asarray(store["0"])
        waiting = getattr(getattr(self.manifold_weights, "waiting", None), "calls", {})
        waiting.pop(id(self), None)
        if "initial_space" in store.keys():  # noqa: SIM118 (A store is no dictionary.)
            self.embeddings.assign(rows)
        else:  # Version 0.2 stored rows at the learned curvature, which may be loaded after them.
            waiting[id(self)] = lambda: self.embeddings.assign(self._rows_at(rows))
            waiting[id(self)]()

    def get_config(self) -> Config:
        return super().get_config() | sharing.own_mark(self)


@keras.saving.register_keras_serializable(PACKAGE)
class PoincareEmbedding(ManifoldEmbedding):
    """Turns integer ids into points in the Poincaré ball.

    This is `ManifoldEmbedding`, with the same arguments, under the name of its default space.

    Example:

    >>> tuple(PoincareEmbedding(100, 5)(keras.ops.array([[1, 2, 3]])).shape)
    (1, 3, 5)

    Reference: [Nickel and Kiela, 2017](https://arxiv.org/abs/1705.08039)
    """


@keras.saving.register_keras_serializable(PACKAGE)
class SphereEmbedding(ManifoldEmbedding):
    """Turns integer ids into unit vectors.

    This is `ManifoldEmbedding` on the sphere, with rows that hold coordinates.
    `RiemannianSphereSGD` moves them along the sphere, at the cost of what the batch touches. After
    any other optimizer's step, the whole table is normalized.

    Args:
        input_dim: The number of ids.
        output_dim: The length of a vector.
        embeddings_initializer: Initializer for the rows, which are then normalized.
        embeddings_regularizer: Regularizer for all rows. It makes the gradient dense.
        mask_zero: Whether id 0 is padding, to be masked.
        seed: Seed for the default initializer.
        dtype: The dtype policy. The layer computes in at least float32.

    Input shape: `(...)`.

    Output shape: `(..., output_dim)`.

    Example:

    >>> tuple(SphereEmbedding(100, 5)(keras.ops.array([1, 2, 3])).shape)
    (3, 5)

    Reference: [Meng et al., 2019](https://arxiv.org/abs/1911.01196)
    """

    _has_one_space = True

    def __init__(
        self,
        input_dim: int,
        output_dim: int,
        *,
        embeddings_initializer: Initializer = None,
        embeddings_regularizer: Regularizer = None,
        mask_zero: bool = False,
        seed: int | None = None,
        dtype: Policy = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(
            input_dim,
            output_dim,
            reparameterize=False,
            manifold=Sphere(),
            embeddings_initializer=embeddings_initializer,
            embeddings_regularizer=embeddings_regularizer,
            mask_zero=mask_zero,
            seed=seed,
            dtype=dtype,
            **kwargs,
        )

    @classmethod
    def from_vectors(cls, vectors: _points.Rows, **kwargs: Any) -> Self:
        """Returns a table whose rows start at the directions of `Vectors` or of an array's rows."""
        points = checked(Sphere(), vectors.vectors if isinstance(vectors, Vectors) else vectors)
        return cls(*points.shape, **kwargs)._initialized_at(points)

    def _initial_coordinates(self, shape: Shape, dtype: str | None = None) -> Tensor:
        return self._initial_features(shape, dtype)
