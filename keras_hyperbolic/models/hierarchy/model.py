"""The hierarchy model (Dhingra et al. 2018, section 3.1)."""

import keras
import numpy as np
from numpy.typing import ArrayLike

from keras_hyperbolic._utils import checks
from keras_hyperbolic.data.hierarchy import Hierarchy
from keras_hyperbolic.layers.embedding import PoincareEmbedding
from keras_hyperbolic.losses.softmax_ranking import SoftmaxRankingLoss
from keras_hyperbolic.manifolds import Euclidean, Manifold
from keras_hyperbolic.manifolds.base import Geometry, get_manifold
from keras_hyperbolic.manifolds.features import direction_size
from keras_hyperbolic.models.base import check_memory
from keras_hyperbolic.models.encoder import Encoder, projection
from keras_hyperbolic.models.hierarchy import initializers
from keras_hyperbolic.models.hierarchy.settings import HierarchySettings
from keras_hyperbolic.models.ranking import RankingModel, compile_ranking, near_origin, table_model
from keras_hyperbolic.optimizers.riemannian_poincare_sgd import RiemannianPoincareSGD


def build_hierarchy_model(
    hierarchy: Hierarchy,
    dim: int = HierarchySettings.dim,
    *,
    geometry: Geometry = HierarchySettings.geometry,
    encoder: keras.Layer | None = None,
    features: ArrayLike | None = None,
    start: str = HierarchySettings.start,
    optimizer: str = HierarchySettings.optimizer,
    learning_rate: float | None = HierarchySettings.learning_rate,
    sharpness: float | None = HierarchySettings.sharpness,
    seed: int = HierarchySettings.seed,
    total_steps: int | None = None,
) -> RankingModel:
    """Builds the hierarchy model, in which a node is nearer to its ancestors than to other nodes.

    For a node `u`, an ancestor `v` and negatives `n`, the loss is the cross-entropy of `v` under a
    softmax over `-sharpness * d(u, ·)`. See section 3.1 of Dhingra et al. (2018), "Embedding Text
    in Hyperbolic Spaces", https://arxiv.org/abs/1806.04313.

    Args:
        hierarchy: The `kh.data.Hierarchy` to embed.
        dim: The dimension of the space.
        geometry: `"poincare"`, `"euclidean"` for the baseline, or a `kh.manifolds.Manifold`.
        encoder: A layer or model to use instead of a lookup table. It maps ids of shape `(n,)` to
            features of shape `(n, width)`, which are then projected to points.
        features: An array with a row for each node. If given, `encoder` takes rows instead of ids.
        start: How the table is initialized: `"hierarchy"` for a layout made from the edges,
            `"random"` for random directions, or `"paper"` for points next to the origin.
        optimizer: `"lazy-adam"` with a decaying learning rate; `"adam"` as in appendix A.1; or
            `"riemannian-sgd"` as in Nickel and Kiela (2017), whose burn-in lasts ten epochs of the
            first `fit`, or half of a shorter one.
        learning_rate: The initial learning rate. By default it suits `optimizer` and `encoder`.
        sharpness: The inverse temperature of the loss. By default 4, and less in few dimensions.
        seed: The seed of the initial weights.
        total_steps: The step at which the learning rate reaches zero. By default, the end of each
            call of `fit`.

    Returns:
        A compiled `keras.Model` to fit on `kh.data.hierarchy_dataset(hierarchy)`. Its `encoder`
        maps ids to points, and `points(count)` returns them as coordinates.

    >>> hierarchy = Hierarchy.from_pairs([("dog", "mammal"), ("cat", "mammal")])
    >>> direction, radius = build_hierarchy_model(hierarchy, dim=5).encoder(np.arange(3))
    >>> tuple(direction.shape), tuple(radius.shape)
    ((3, 5), (3,))
    """
    s, manifold = HierarchySettings.of(locals(), but=["encoder"]), get_manifold(geometry)
    # A curved space needs two axes, for a direction to turn in.
    least = 1 if manifold.linear else 2 + manifold.extra_coordinates
    check_memory(len(hierarchy), checks.integer("dim", dim, least), copies=10)
    axes = direction_size(manifold, dim)
    rng, sharpness = np.random.default_rng(seed), s.sharpness
    if optimizer == "riemannian-sgd":
        if encoder is not None:
            raise checks.invalid("optimizer", "an Adam, except for a table", optimizer)
        return _riemannian_model(
            len(hierarchy), dim, manifold, learning_rate or 0.3, sharpness, rng
        )
    if encoder is not None:
        model = _parametric_model(
            hierarchy, [encoder, projection(manifold, dim, seed)], features, sharpness
        )
        return compile_ranking(model, optimizer, learning_rate or 0.01, total_steps)
    if features is not None:
        raise checks.invalid("encoder", "a layer that takes the `features`", encoder)

    if start == "hierarchy" and hierarchy.directed:
        rows = initializers.from_edges(hierarchy, axes, manifold, rng)
    elif start == "paper":
        rows = near_origin(len(hierarchy), axes, manifold, rng)
    else:
        rows = initializers.by_degree(hierarchy.sizes, axes, manifold, rng)
    roomy = manifold.hyperbolic and not (s.planar and hierarchy.directed)
    rate = learning_rate or (0.005 if optimizer == "adam" else 0.07 if roomy else 0.02)
    return compile_ranking(table_model(rows, manifold, sharpness), optimizer, rate, total_steps)


def _parametric_model(
    hierarchy: Hierarchy, steps: list[keras.Layer], features: ArrayLike | None, sharpness: float
) -> RankingModel:
    if features is None:
        return RankingModel(Encoder(steps), sharpness)
    features = np.asarray(features)
    if len(features) != len(hierarchy):
        raise checks.invalid(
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
    table.embeddings.assign(manifold.from_tangent(near_origin(size, dim, Euclidean(), rng)))
    optimizer = RiemannianPoincareSGD(rate, burn_in_steps=None)
    model.compile(optimizer, SoftmaxRankingLoss(sharpness, reduction="sum"))
    return model
