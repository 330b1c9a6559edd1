"""A step of a user's own model, beside the same in geoopt and HypLL.

It needs `pip install torch geoopt hypll`, and no data. Each side's figure is its fastest of several
rounds, which take turns, so that a busy moment spoils neither.
"""

from collections.abc import Callable

import common
import geoopt
import keras
import numpy as np
import tensorflow as tf
import torch
from hypll import nn as hnn
from hypll import optim as hoptim
from hypll.manifolds import poincare_ball
from hypll.tensors import ManifoldTensor, TangentTensor

import keras_hyperbolic as kh

L, RNG = kh.layers, np.random.default_rng(0)
BALL = poincare_ball.PoincareBall(poincare_ball.Curvature(1.0, lambda c: c))
LOGITS = keras.losses.SparseCategoricalCrossentropy(from_logits=True)
STEPS, ROUNDS = 20, 5
Steps = Callable[[], object]


def ours(model: keras.Model, optimizer, loss, x, y, jit: bool | str) -> Steps:
    model.compile(optimizer, loss, jit_compile=jit)
    model.train_on_batch(x, y)
    batches = iter(tf.data.Dataset.from_tensors((x, y)).repeat())
    return lambda: [float(model.train_function(batches)["loss"]) for _ in range(STEPS)]


def theirs(optimizer: torch.optim.Optimizer, loss: Callable[[], torch.Tensor]) -> Steps:
    def step() -> None:
        optimizer.zero_grad()
        loss().backward()
        optimizer.step()

    return lambda: [step() for _ in range(STEPS)]


def compare(name: str, peer: str, sides: dict[str, Steps]) -> None:
    times = [{side: common.timed(run)[1] for side, run in sides.items()} for _ in range(ROUNDS + 1)]
    best = {side: 1000 * min(each[side] for each in times[1:]) / STEPS for side in sides}
    ratios = {f"{side} / {peer}": best[side] / best[peer] for side in sides if side != peer}
    common.report(name, milliseconds=best, **ratios)


def both_ways(make: Callable[[bool | str], Steps]) -> dict[str, Steps]:
    return {"XLA": make(True), "default": make("auto")}


def table(_: common.Folders) -> None:
    """100,000 points of 10 coordinates, of which a step ranks 1,024 lists of 12."""
    ids, labels = RNG.integers(100_000, size=(1024, 12)), np.zeros(1024, "int32")

    def make(jit: bool | str) -> Steps:
        inputs = keras.Input((12,), dtype="int32")
        points = L.PoincareEmbedding(100_000, 10, reparameterize=False)(inputs)
        model = keras.Model(inputs, L.PoincareDistance()([points[:, :1], points[:, 1:]]))
        loss, optimizer = kh.losses.SoftmaxRankingLoss(), kh.optimizers.RiemannianAdam(0.01)
        return ours(model, optimizer, loss, ids.astype("int32"), labels, jit)

    ball = geoopt.PoincareBall()
    rows = geoopt.ManifoldParameter(ball.expmap0(0.08 * torch.randn(100_000, 10)), manifold=ball)

    def loss() -> torch.Tensor:
        points = torch.nn.functional.embedding(torch.tensor(ids), rows, sparse=True)
        return -torch.log_softmax(-ball.dist(points[:, :1], points[:, 1:]), 1)[:, 0].mean()

    peer = theirs(geoopt.optim.SparseRiemannianAdam([rows], 0.01), loss)
    compare("table", "geoopt", both_ways(make) | {"geoopt": peer})


def dense(_: common.Folders) -> None:
    """256 rows of 128 features, through 64 coordinates, into 1,000 classes."""
    x, y = RNG.normal(0, 0.05, (256, 128)).astype("float32"), RNG.integers(1000, size=256)

    def make(jit: bool | str) -> Steps:
        model = keras.Sequential([L.ExpMap(), L.PoincareDense(64), L.PoincareMLR(1000)])
        return ours(model, keras.optimizers.Adam(), LOGITS, x, y, jit)

    net = torch.nn.Sequential(hnn.HLinear(128, 64, BALL), hnn.HLinear(64, 1000, BALL))

    def loss() -> torch.Tensor:
        hidden = net[0](BALL.expmap(TangentTensor(torch.tensor(x), None, BALL, 1)))
        logits = BALL.hyperplane_dists(hidden, net[1].z, net[1].bias)
        return torch.nn.functional.cross_entropy(logits, torch.tensor(y))

    peer = theirs(hoptim.RiemannianAdam(net.parameters(), 0.001), loss)
    compare("dense and head", "HypLL", both_ways(make) | {"HypLL": peer})


def wide_head(_: common.Folders) -> None:
    """5,000 classes, beside a `Dense` head that is as narrow."""
    x, y = RNG.normal(size=(256, 128)).astype("float32"), RNG.integers(5000, size=256)
    for jit in (True, "auto"):
        heads = {
            "PoincareClassifier": [L.PoincareReparam(64), L.PoincareClassifier(5000)],
            "PoincareMLR": [L.PoincareReparam(64), L.PoincareMLR(5000)],
            "Dense": [keras.layers.Dense(64), keras.layers.Dense(5000)],
        }
        sides = {
            name: ours(keras.Sequential(layers), keras.optimizers.Adam(), LOGITS, x, y, jit)
            for name, layers in heads.items()
        }
        compare(f"5,000 classes, jit_compile={jit}", "Dense", sides)


def layers(_: common.Folders) -> None:
    """Each layer alone, on 4,096 points of 64 coordinates, with the gradient of its inputs too."""
    flat = RNG.normal(0, 0.05, (2, 16, 16, 16, 64)).astype("float32")
    convolution, norm = hnn.HConvolution2d(64, 64, 3, BALL), hnn.HBatchNorm2d(64, BALL, True)
    relu, linear = hnn.HReLU(BALL), hnn.HLinear(64, 64, BALL)
    add, pool = L.ManifoldAdd(), L.PoincarePooling()
    twins = {
        "ExpMap": (L.ExpMap(), lambda x: BALL.expmap(TangentTensor(x.tensor, None, BALL, 1))),
        "LogMap": (L.LogMap(), lambda x: BALL.logmap(None, x)),
        "ReLU": (L.InTangentSpace(keras.layers.ReLU()), relu),
        "convolution": (L.InTangentSpace(keras.layers.Conv2D(64, 3)), convolution),
        "ManifoldAdd": (add, BALL.mobius_add),
        "ManifoldBatchNormalization": (L.ManifoldBatchNormalization(), norm),
        "PoincareDense": (L.PoincareDense(64), linear),
        "PoincarePooling": (pool, hnn.HAvgPool2d((1, 16), BALL, use_midpoint=True)),
    }
    for name, (layer, twin) in twins.items():
        last = twin is linear  # HypLL's other layers take the channels first.
        inputs = list(flat[: 1 + (layer is add)])
        given = [torch.tensor(x if last else x.transpose(0, 3, 1, 2).copy()) for x in inputs]
        points = [ManifoldTensor(x.requires_grad_(), BALL, 3 if last else 1) for x in given]
        sides = {"XLA": _passes(layer, inputs), "HypLL": _their_passes(twin, points)}
        compare(name, "HypLL", sides)


def _passes(layer: keras.Layer, inputs: list[np.ndarray]) -> Steps:
    x = list(map(tf.constant, inputs)) if len(inputs) > 1 else tf.constant(inputs[0])
    layer(x)

    @tf.function(jit_compile=True)
    def step(x: tf.Tensor | list[tf.Tensor]) -> list[tf.Tensor]:
        with tf.GradientTape() as tape:
            tape.watch(x)
            loss = tf.reduce_sum(tf.square(layer(x, training=True)))
        return tape.gradient(loss, [*tf.nest.flatten(x), *layer.trainable_weights])

    return lambda: [step(x)[0].numpy() for _ in range(STEPS)]


def _their_passes(twin: Callable[..., ManifoldTensor], points: list[ManifoldTensor]) -> Steps:
    return lambda: [twin(*points).tensor.square().sum().backward() for _ in range(STEPS)]


if __name__ == "__main__":
    common.main(__doc__, table, dense, wide_head, layers)
