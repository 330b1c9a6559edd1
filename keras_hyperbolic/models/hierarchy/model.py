"""The hierarchy model (Dhingra et al. 2018, section 3.1)."""

import keras
import numpy as np
from numpy.typing import ArrayLike

from keras_hyperbolic import _checks
from keras_hyperbolic.data.hierarchy import Hierarchy
from keras_hyperbolic.layers.poincare_embedding import PoincareEmbedding
from keras_hyperbolic.losses.softmax_ranking import SoftmaxRankingLoss
from keras_hyperbolic.manifolds import Euclidean, Manifold
from keras_hyperbolic.manifolds.base import Geometry, get_manifold
from keras_hyperbolic.models.base import check_memory
from keras_hyperbolic.models.encoder import Encoder, projection
from keras_hyperbolic.models.hierarchy import initializers
from keras_hyperbolic.models.hierarchy.settings import usual_sharpness
from keras_hyperbolic.models.ranking import RankingModel, compile_ranking, near_origin, table_model
from keras_hyperbolic.optimizers.riemannian_poincare_sgd import RiemannianPoincareSGD


def build_hierarchy_model(
    hierarchy: Hierarchy,
    dim: int = 10,
    *,
    geometry: Geometry = "poincare",
    encoder: keras.Layer | None = None,
    features: ArrayLike | None = None,
    start: str = "hierarchy",
    optimizer: str = "lazy-adam",
    learning_rate: float | None = None,
    sharpness: float | None = None,
    seed: int = 0,
    total_steps: int | None = None,
) -> RankingModel:
    """A compiled model to `fit` on `kh.data.hierarchy_dataset(hierarchy)`.

    Its `encoder` turns node ids into `(direction, radius)` pairs, or into Euclidean vectors.

    Args:
        hierarchy: What to embed.
        dim: The dimension of the space.
        geometry: `"poincare"`, `"euclidean"` for the baseline, or any manifold.
        encoder: A layer or model to use instead of a lookup table. It turns `[n]` ids into
            `[n, width]` features, which are then projected to points.
        features: An array with a row for each node, which `encoder` takes instead of ids.
        start: A table's start: `"hierarchy"` is a layout made from the edges, `"random"` is
            random directions, and `"paper"` is appendix A.1's, next to the origin.
        optimizer: `"lazy-adam"` with a decaying rate; `"adam"` as in appendix A.1; or
            `"riemannian-sgd"` on ball coordinates, as in Nickel and Kiela (2017). Its burn-in is
            ten epochs of the first `fit`, or half of a shorter one.
        learning_rate: By default, one that suits the optimizer and the encoder.
        sharpness: The loss's inverse temperature: by default 4, and less in few dimensions.
        seed: Seeds the initial weights.
        total_steps: The step at which the rate reaches zero. By default, the end of each `fit`.

    >>> hierarchy = Hierarchy.from_pairs([("dog", "mammal"), ("cat", "mammal")])
    >>> direction, radius = build_hierarchy_model(hierarchy, dim=5).encoder(np.arange(3))
    >>> tuple(direction.shape), tuple(radius.shape)
    ((3, 5), (3,))
    """
    manifold = get_manifold(geometry)
    _checks.one_of("start", start, ("hierarchy", "random", "paper"))
    _checks.one_of("optimizer", optimizer, ("lazy-adam", "adam", "riemannian-sgd"))
    check_memory(len(hierarchy), _checks.integer("dim", dim, manifold.min_dim), copies=10)
    rng = np.random.default_rng(_checks.integer("seed", seed, 0))
    if sharpness is None:
        sharpness = usual_sharpness(dim, manifold)
    if learning_rate is not None:
        _checks.number("learning_rate", learning_rate)
    if optimizer == "riemannian-sgd":
        if encoder is not None or not manifold.hyperbolic:
            raise _checks.invalid("optimizer", "an Adam, except for a Poincaré table", optimizer)
        return _riemannian_model(
            len(hierarchy), dim, manifold, learning_rate or 0.3, sharpness, rng
        )
    if encoder is not None:
        model = _parametric_model(
            hierarchy, [encoder, projection(manifold, dim, seed)], features, sharpness
        )
        return compile_ranking(model, optimizer, learning_rate or 0.01, total_steps)
    if features is not None:
        raise _checks.invalid("encoder", "a layer that takes the `features`", encoder)

    if start == "hierarchy" and hierarchy.directed:
        rows = initializers.from_edges(hierarchy, dim, manifold, rng)
    elif start == "paper":
        rows = near_origin(len(hierarchy), dim, manifold, rng)
    else:
        rows = initializers.by_degree(hierarchy.sizes, dim, manifold, rng)
    rate = learning_rate or (
        0.005 if optimizer == "adam" else 0.07 if manifold.hyperbolic else 0.02
    )
    return compile_ranking(table_model(rows, manifold, sharpness), optimizer, rate, total_steps)


def _parametric_model(
    hierarchy: Hierarchy, steps: list[keras.Layer], features: ArrayLike | None, sharpness: float
) -> RankingModel:
    if features is None:
        return RankingModel(Encoder(steps), sharpness)
    features = np.asarray(features)
    if len(features) != len(hierarchy):
        raise _checks.invalid(
            "features", f"a row for each of {len(hierarchy)} nodes", features.shape
        )
    dtype = "int32" if np.issubdtype(features.dtype, np.integer) else "float32"
    model = RankingModel(Encoder(steps), sharpness, True, features.shape, dtype)
    model.features.assign(features.astype(dtype))
    return model


def _riemannian_model(
    size: int, dim: int, manifold: Manifold, rate: float, sharpness: float, rng: np.random.Generator
) -> RankingModel:
    table = PoincareEmbedding(
        size, dim, coordinates="polar", reparameterize=False, manifold=manifold
    )
    model = RankingModel(Encoder([table]), sharpness)
    table.embeddings.assign(near_origin(size, dim, Euclidean(), rng))
    optimizer = RiemannianPoincareSGD(rate, burn_in_steps=None)
    model.compile(optimizer, SoftmaxRankingLoss(sharpness, reduction="sum"))
    return model
