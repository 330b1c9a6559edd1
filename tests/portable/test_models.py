"""The models on plain arrays, against direct statements of their losses."""

import itertools
from types import SimpleNamespace

import keras
import numpy as np
import pytest
import samples
from scipy.special import logsumexp
from tensors import TENSORFLOW, numpy, policy, reloaded

import keras_hyperbolic as kh
from keras_hyperbolic.manifolds import Euclidean, PoincareBall
from keras_hyperbolic.models.ranking import compile_ranking, table_model

RNG = np.random.default_rng(0)
TREE = kh.data.Hierarchy.from_pairs(samples.tree(2, 2))
VOCABULARY = kh.data.Vocabulary(tuple("abcdefghij"), np.arange(10, 0, -1))
SENTENCES = SimpleNamespace(vocabulary=VOCABULARY, counts=lambda: np.arange(11, 0, -1))


class Corpus(list):
    vocabulary = VOCABULARY


def distance(u, v):
    gaps = (1 - np.sum(u * u, -1)) * (1 - np.sum(v * v, -1))
    return np.arccosh(1 + 2 * np.sum((u - v) ** 2, -1) / gaps)


def ranking_batch(anchors):
    widths = {"anchors": anchors, "positives": 3, "negatives": 4}
    return {name: RNG.integers(7, size=(4, width)) for name, width in widths.items()}


def jose_batch():
    return {
        "words": RNG.integers(10, size=(4, 16)),
        "windows": RNG.integers(6, size=(4, 16)),
        "documents": np.array([[0, 0], [0, 1], [2, 1], [2, 2]]),
        "negatives": RNG.integers(10, size=(4, 6)),
    }


def sentence_batch():
    sentences = RNG.integers(1, 12, size=(4, 5)) * (np.arange(5) < [[5], [1], [3], [2]])
    weights = RNG.uniform(size=(4, 2, 3)).astype("float32")
    return {
        "sentences": sentences,
        "neighbors": RNG.integers(1, 12, size=(4, 2, 7)),
        "weights": weights,
    }


def sentence_model(**options):
    return kh.models.build_sentence_model(SENTENCES, 3, word_dim=5, **options)


TARGETS = np.zeros((4, 3), "int32")
MODELS = {
    "hierarchy": (lambda: kh.models.build_hierarchy_model(TREE, 3), ranking_batch(1), TARGETS),
    "words": (
        lambda: compile_ranking(
            table_model(RNG.normal(size=(7, 4)), PoincareBall(), 2.0, False), "lazy-adam", 0.05
        ),
        ranking_batch(3),
        TARGETS,
    ),
    "jose": (lambda: kh.models.build_jose_model(Corpus("xyz"), 4), jose_batch(), None),
    "sentences": (sentence_model, sentence_batch(), None),
}


@pytest.mark.parametrize("kind", MODELS)
def test_each_model_trains_under_xla_with_float32_geometry_and_reloads(kind, tmp_path):
    make, x, y = MODELS[kind]
    with policy("mixed_bfloat16"):  # The samples train in float32.
        model = make()
    losses = [model.train_on_batch(x, y) for _ in range(15)]
    assert model.jit_compile and losses[-1] < losses[0]
    assert isinstance(model.encoder, keras.Model) and numpy(model(x)).dtype == "float32"
    copy = reloaded(model, tmp_path)
    np.testing.assert_array_equal(numpy(copy(x)), numpy(model(x)))
    assert copy.step == 15 and copy.jit_compile


def test_an_id_out_of_range_raises_under_xla_and_changes_no_weight():
    model, x = MODELS["jose"][0](), jose_batch()
    x["words"][1, 0], before = 10, model.get_weights()
    with pytest.raises(ValueError, match=r"`words` in \[0, 10\)"):
        model.fit(x, verbose=0)
    np.testing.assert_equal(model.get_weights(), before)


@pytest.mark.parametrize("polar", [True, False])
@pytest.mark.parametrize(("anchors", "exact"), [(1, True), (3, True), (3, False)])
def test_the_ranking_model_returns_distances(polar, anchors, exact):
    manifold = PoincareBall() if polar else Euclidean()
    model, x = table_model(RNG.normal(size=(7, 4)), manifold, 1.0, exact), ranking_batch(anchors)
    a, p, n = (model.points(7)[ids] for ids in x.values())
    measure = distance if polar else lambda u, v: np.linalg.norm(u - v, axis=-1)
    expected = np.dstack(
        [measure(a, p), np.broadcast_to(measure(a[:, :, None], n[:, None]), (4, 3, 4))]
    )
    np.testing.assert_allclose(numpy(model(x)), expected, atol=1e-4 if exact else 1e-2)


def test_the_blocked_jose_loss_and_step_are_those_of_plain_triples():
    model, x = (
        kh.models.build_jose_model(Corpus("xyz"), 4, max_gradient=None),
        jose_batch(),
    )
    tables = [
        numpy(t.embeddings).astype(float) for t in (model.centres, model.contexts, model.documents)
    ]
    (centres, contexts, documents), (gu, gv, gd) = tables, (np.zeros_like(t) for t in tables)
    total = 0
    for b, i, j, t in itertools.product(range(4), range(16), range(16), range(2)):
        d, windows = x["documents"][b, i // 8], x["windows"][b]
        if 0 < abs(i - j) <= windows[i] and windows[j] and d == x["documents"][b, j // 8]:
            u, v, n = x["words"][b, i], x["words"][b, j], x["negatives"][b, (i + 3 * t) % 6]
            loss = 0.15 - contexts[v] @ centres[u] - centres[u] @ documents[d]
            loss += contexts[v] @ centres[n] + centres[n] @ documents[d]
            if loss > 0:
                total += loss
                gu[u] -= contexts[v] + documents[d]
                gu[n] += contexts[v] + documents[d]
                gv[v] += centres[n] - centres[u]
                gd[d] += centres[n] - centres[u]
    assert model.train_on_batch(x) == pytest.approx(total, rel=1e-5)
    for layer, rows, g in zip(
        (model.centres, model.contexts, model.documents), tables, (gu, gv, gd), strict=True
    ):
        radial = np.sum(rows * g, 1, keepdims=True)
        moved = rows - 0.04 * (1 + radial / (np.linalg.norm(g, axis=1, keepdims=True) + 1e-30)) * (
            g - radial * rows
        )
        np.testing.assert_allclose(
            numpy(layer.embeddings), moved / np.linalg.norm(moved, axis=1, keepdims=True), atol=1e-5
        )


@pytest.mark.parametrize("geometry", ["poincare", "euclidean"])
def test_the_sentence_likelihood_is_the_papers(geometry):
    model, x = sentence_model(geometry=geometry), sentence_batch()
    model.set_weights([w + RNG.normal(0, 0.5, w.shape) for w in model.get_weights()])
    model.encoder.steps[-1].reset()  # The words are compared with the points before whitening.

    def point(features, head):
        if geometry == "euclidean":
            return features @ numpy(head.kernel) + numpy(head.bias)
        direction = features @ numpy(head.direction_kernel)
        logit = features @ numpy(head.norm_kernel) + numpy(head.norm_bias) - 2
        return direction / np.linalg.norm(direction, axis=-1, keepdims=True) / (1 + np.exp(-logit))

    table, head = model.word_encoder.steps
    words, got = point(numpy(table.embeddings)[1:].astype(float), head), numpy(model(x))
    sentences = model.points([row[row > 0] - 1 for row in x["sentences"]])
    for b, side, t in np.ndindex(got.shape):
        window = x["neighbors"][b, side, t : t + 5]
        context = point(
            numpy(model.context_table.embeddings)[np.delete(window, 2)].mean(0), model.context_head
        )
        if geometry == "euclidean":
            logits = words @ sentences[b] + words @ context
        else:
            logits = -numpy(model.lambdas) @ [
                distance(words, sentences[b]),
                distance(words, context),
            ]
        logits += numpy(model.biases.embeddings)[1:, 0]
        assert got[b, side, t] == pytest.approx(logsumexp(logits) - logits[window[2] - 1], abs=2e-3)
    assert float(model.losses[0]) == pytest.approx((got * x["weights"]).mean(), rel=1e-5)


def test_the_sampled_loss_approaches_the_full_one():
    model, x = sentence_model(), sentence_batch()
    model.set_weights([w + RNG.normal(0, 0.3, w.shape) for w in model.get_weights()])
    full, errors = numpy(model(x)), []
    for size in (2, 6, 11):
        chance = np.full((4, size), np.log(size / 11), "float32")
        draws = (np.tile(1 + RNG.permutation(11)[:size], (4, 1)) for _ in range(6))
        errors.append(
            np.mean(
                [
                    np.abs(numpy(model(x | {"negatives": n, "log_inclusion": chance})) - full)
                    for n in draws
                ]
            )
        )
    assert errors[0] > errors[1] > 1e-5 > errors[2]


def test_the_papers_size_builds_and_steps():
    model, x = (
        kh.models.build_sentence_model(SENTENCES, 1000, word_dim=620, learning_rate=1e-4),
        sentence_batch(),
    )
    model.jit_compile = not TENSORFLOW  # XLA takes long over this size.
    losses = [model.train_on_batch(x) for _ in range(3)]
    assert losses[-1] < losses[0]


def test_a_users_encoder_takes_the_place_of_the_gru(tmp_path):
    bag = keras.Sequential(
        [keras.layers.Embedding(12, 4, mask_zero=True), keras.layers.GlobalAveragePooling1D()]
    )
    model, x = sentence_model(encoder=bag), sentence_batch()
    model.train_on_batch(x)
    points = reloaded(model, tmp_path).points([np.array([1, 2, 3]), np.array([3, 2, 1])])
    np.testing.assert_allclose(points[0], points[1], atol=1e-6)


def test_a_table_too_large_for_memory_is_refused(monkeypatch):
    with pytest.raises(ValueError, match=r"Steps with .* or --dim"):
        kh.models.build_hierarchy_model(TREE, 10**9)
    mammals = kh.data.mammals()
    monkeypatch.setattr("os.sysconf", lambda name: 2**15)  # A gigabyte.
    with pytest.raises(ValueError, match=r"Tables of .* Lower --dim"):
        kh.models.build_hierarchy_model(mammals, 30_000)
