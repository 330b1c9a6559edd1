import keras
import numpy as np
import pytest
from tensors import TENSORFLOW, XLA, gradients, numpy

import keras_hyperbolic as kh

RNG = np.random.default_rng(0)
SCORES, TRUE = RNG.uniform(size=(5, 3, 4)), RNG.integers(4, size=(5, 3))
PICKED = np.take_along_axis(SCORES, TRUE[..., None], -1)


def test_softmax_ranking_is_the_papers_loss():
    expected = -np.log(np.exp(-3 * PICKED[..., 0]) / np.exp(-3 * SCORES).sum(-1)).mean()
    loss = kh.losses.SoftmaxRankingLoss.from_config(kh.losses.SoftmaxRankingLoss(3).get_config())
    assert float(loss(TRUE, SCORES)) == pytest.approx(expected, rel=1e-5)


def test_joint_margin_sums_the_hinges_of_the_other_candidates():
    expected = np.maximum(0, 0.3 - PICKED + SCORES).sum() - 0.3 * TRUE.size
    loss = kh.losses.JointMarginLoss.from_config(kh.losses.JointMarginLoss(0.3).get_config())
    assert float(loss(TRUE, SCORES)) == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize("loss", [kh.losses.SoftmaxRankingLoss, kh.losses.JointMarginLoss])
def test_a_label_out_of_range_is_named_or_under_xla_gives_no_finite_loss(loss):
    with pytest.raises(ValueError, match=r"labels, .* range \[0, 4\). Received: \[4\]"):
        loss()(np.array([4, 0]), SCORES[0, :2])
    model = keras.Sequential([keras.Input((4,)), keras.layers.Identity()])
    if TENSORFLOW:
        model.compile(loss=loss(), jit_compile=False)
        with pytest.raises(Exception, match=r"Expected labels.*\[3\] \[0\] \[4\]"):
            model.test_on_batch(SCORES[0, :2], np.array([4, 0]))
    if XLA:
        model.compile(loss=loss(), jit_compile=True)
        assert not np.isfinite(model.test_on_batch(SCORES[0, :2], np.array([4, 0])))


def contrastive(logits, ignored):
    kept = np.exp(logits) * ~(ignored & ~np.eye(len(logits), dtype=bool))
    return -np.log(kept.diagonal() / kept.sum(1))


@pytest.mark.parametrize("labels", ["ids", "none"])
def test_in_batch_repeats_are_no_negatives(labels):
    users, items = np.array([0, 1, 2, 0, 3, 4]), np.array([0, 1, 1, 2, 3, 4])
    u, v = (RNG.uniform(-0.4, 0.4, (5, 3))[ids].astype("float32") for ids in (users, items))
    if labels == "ids":
        v[2] += 0.1  # As dropout would. Only its id says that it is a repeat.
    ball = kh.manifolds.PoincareBall(2.0)
    distances = ball.distance(u[:, None].astype(float), v.astype(float))
    ignored = (users[:, None] == users) | (items[:, None] == items)
    expected = (
        contrastive(-distances / 0.3, ignored) + contrastive(-distances.T / 0.3, ignored)
    ) / 2
    loss = kh.losses.InBatchContrastiveLoss(0.3, symmetric=True, manifold=ball, reduction=None)
    for y_pred in (np.stack([u, v], axis=1), distances):
        found = loss(items if labels == "ids" else np.zeros(6), y_pred)
        np.testing.assert_allclose(numpy(found), expected, rtol=1e-4)


def test_in_batch_popularity_is_taken_from_the_logits():
    ids, counts, distances = np.array([3, 0, 2]), np.array([1, 0, 5, 20]), SCORES[0, :, :3]
    loss = kh.losses.InBatchContrastiveLoss(1.0, popularity=counts, reduction=None)
    loss = type(loss).from_config(loss.get_config())
    expected = contrastive(-distances - np.log(counts[ids]), np.zeros((3, 3), bool))
    np.testing.assert_allclose(numpy(loss(ids, distances)), expected, rtol=1e-5)
    with pytest.raises(ValueError, match="ids of `popularity`"):
        loss(ids + 1, distances)
    with pytest.raises(ValueError, match=r"\[batch, 2, d\]"):
        loss(ids, SCORES[0])


@pytest.mark.parametrize("curvature", [1.0, 0.25])
def test_the_cone_loss_is_ganeas(curvature):
    x, y = RNG.uniform(0.15, 0.5, (2, 200, 3))  # Parents and children, in the unit ball.
    y[:50] = x[:50] * 1.1 + RNG.normal(0, 0.005, (50, 3))
    xx, yy, xy = (np.sum(a * b, -1) for a, b in ((x, x), (y, y), (x, y)))
    below = np.sqrt(xx * (xx + yy - 2 * xy) * (1 + xx * yy - 2 * xy))
    exterior = np.arccos((xy * (1 + xx) - xx * (1 + yy)) / below)
    energy = np.maximum(0, exterior - np.arcsin(0.1 * (1 - xx) / np.sqrt(xx)))
    true = np.arange(200) % 2
    ball = kh.manifolds.PoincareBall(curvature)
    loss = kh.losses.EntailmentConeLoss(margin=0.5, manifold=ball, reduction=None)
    found = numpy(loss(true, np.stack([y, x], axis=1) / np.sqrt(curvature)))
    assert (energy == 0).any()
    np.testing.assert_allclose(found, np.where(true, energy, (0.5 - energy).clip(0)), atol=1e-4)


@pytest.mark.parametrize("loss", [kh.losses.InBatchContrastiveLoss, kh.losses.EntailmentConeLoss])
def test_awkward_pairs_give_finite_values_and_gradients(loss):
    points = [[0, 0], [0.1, 0], [0.5, 0], [-1, 0], [0, 1e30]]
    pairs = np.array([(a, b) for a in points for b in points], "float32")
    found = gradients(lambda x: loss(reduction=None)(np.ones(25), x), pairs)
    assert all(np.isfinite(x).all() for x in found)
