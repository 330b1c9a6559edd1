"""Deep networks in each space, and the memory of a graph network. It needs no data.

The examples link_prediction.py, attention_classifier.py and variational_autoencoder.py print the
scores of whole networks beside their flat twins.
"""

import multiprocessing
import resource

import common
import keras
import numpy as np
from sklearn.datasets import load_digits

import keras_hyperbolic as kh

L, M = kh.layers, kh.manifolds


def deep(_: common.Folders) -> None:
    """Twelve residual blocks in float32, on scikit-learn's digits."""
    x, y = load_digits(return_X_y=True)
    test, train = np.split(np.random.default_rng(0).permutation(len(x)), [len(x) // 5])
    product = M.Product([(M.PoincareBall(), 16), (M.Sphere(), 16)])
    for space in (M.PoincareBall(learnable=True), M.Lorentz(), M.Sphere(), product, M.Euclidean()):
        keras.utils.set_random_seed(0)
        pixels = keras.Input((64,))
        h = L.ExpMap(manifold=space)(keras.layers.Dense(32)(pixels / 100))
        for _block in range(12):
            h = L.ManifoldAdd(manifold=space)([h, L.PoincareDense(32, "relu", manifold=space)(h)])
            h = L.ManifoldBatchNormalization(0.8, manifold=space)(h)
        model = keras.Model(pixels, L.PoincareMLR(10, "softmax", manifold=space)(h))
        optimizer = keras.optimizers.Adam(kh.optimizers.FitDecay(0.01, total_steps=240))
        model.compile(optimizer, "sparse_categorical_crossentropy")
        history = model.fit(x[train], y[train], batch_size=120, epochs=20, verbose=0).history
        common.report(
            f"twelve blocks, {space.name}",
            first_loss=history["loss"][0],
            last_loss=history["loss"][-1],
            finite=all(np.isfinite(weight).all() for weight in model.get_weights()),
            accuracy=np.mean(np.argmax(model(x[test]), axis=1) == y[test]),
        )


def _train_on_graph(count: int) -> dict[str, float]:
    rng, size = np.random.default_rng(0), count // 10
    features, edges = keras.Input((size, 16)), keras.Input((count, 2), dtype="int32")
    x = L.ExpMap()(features)
    for _ in range(2):
        x = L.GraphConvolution(16, "tanh")([x, edges])
    model = keras.Model([features, edges], L.LogMap()(x))
    model.compile("adam", "mse")
    x = rng.normal(0, 0.1, (1, size, 16)), rng.integers(size, size=(1, count, 2))
    before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    steps = [common.timed(model.train_on_batch, x, x[0]) for _ in range(3)]
    gained = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before
    return {"gigabytes": gained / 2**20, "seconds_a_step": steps[-1][1], "loss": steps[-1][0]}


def graph(_: common.Folders) -> None:
    """Two convolutions of 16 coordinates, with ten edges for each node. Memory is the step's."""
    for count in (250_000, 1_000_000):
        with multiprocessing.get_context("spawn").Pool(1) as pool:
            common.report(f"{count:,} edges", **pool.apply(_train_on_graph, [count]))


if __name__ == "__main__":
    common.main(__doc__, deep, graph)
