"""One model with all the pieces of a retrieval system, on one learned curvature."""

import keras
import numpy as np

import keras_hyperbolic as kh

ITEMS, AISLES = 12, 3


def baskets():
    """Items 1 to 12 lie in three aisles, and a padded basket holds more of its item's aisle."""
    rng, items = np.random.default_rng(0), np.arange(48) % ITEMS + 1
    aisles = (items - 1) % AISLES
    others = 1 + aisles[:, None] + AISLES * rng.integers(ITEMS // AISLES, size=(48, 2))
    basket = np.column_stack([items, others * (rng.uniform(size=(48, 2)) < 0.7)])
    targets = {"pairs": items, "cones": np.ones(48), "aisle": aisles, "ids": items}
    return {"basket": basket.astype("int32"), "item": items.astype("int32")}, targets


def model(**compiling):
    layers, ball = kh.layers, kh.manifolds.PoincareBall(learnable=True)
    basket = keras.Input((3,), dtype="int32", name="basket")
    item = keras.Input((), dtype="int32", name="item")
    table = layers.PoincareEmbedding(
        ITEMS + 1, 4, reparameterize=False, manifold=ball, mask_zero=True, seed=0, name="table"
    )
    query = layers.PoincarePooling(manifold=ball)(table(basket))
    query = layers.PoincareDense(4, "tanh", manifold=ball, seed=0)(query)
    pairs = keras.ops.stack([query, table(item)], axis=1)
    start = np.eye(AISLES, 4) / 3
    outputs = {
        "pairs": pairs,
        "cones": keras.ops.flip(pairs, axis=1),
        "aisle": layers.PoincareClassifier.from_vectors(start, manifold=ball, name="aisle")(query),
        "ids": layers.NearestNeighbors(table, 3, name="search")(query, exclude=basket)[0],
    }
    whole = keras.Model({"basket": basket, "item": item}, outputs)
    losses = {
        "pairs": kh.losses.InBatchContrastiveLoss(popularity=np.ones(ITEMS + 1), manifold=ball),
        "cones": kh.losses.EntailmentConeLoss(manifold=ball),
        "aisle": keras.losses.SparseCategoricalCrossentropy(from_logits=True),
        "ids": None,
    }
    metrics = {"aisle": [kh.metrics.RecallAtK(1), kh.metrics.MeanReciprocalRank()]}
    whole.compile(kh.optimizers.RiemannianAdam(0.05), losses, metrics=metrics, **compiling)
    return whole
