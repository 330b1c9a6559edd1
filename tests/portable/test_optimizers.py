import keras
import numpy as np
import pytest
from tensors import XLA, numpy, policy, reloaded, row_gradient, tensorflow_only

import keras_hyperbolic as kh

Optimizers = kh.optimizers
IDS = np.array([1, 3, 1, 4, 1, 5, 6, 7])
both = pytest.mark.parametrize("sparse", [False, pytest.param(True, marks=tensorflow_only)])


def weight(values, constraint=None):
    variable = keras.layers.Layer().add_weight(values.shape, constraint=constraint)
    variable.assign(values)
    return variable


def unit_rows(seed=0):
    x = np.random.default_rng(seed).normal(size=(9, 4))
    return (x / np.linalg.norm(x, axis=1, keepdims=True)).astype("float32")


@both
@pytest.mark.parametrize("beta_1", [0.0, 0.9])
def test_lazy_adam_is_adam_on_the_summed_rows_alone(sparse, beta_1):
    x = unit_rows().astype(float)
    variable, optimizer = weight(x), Optimizers.LazyAdam(0.1, beta_1)
    m, v = np.zeros_like(x), np.zeros_like(x)
    for t, ids in enumerate([IDS, IDS[:3], IDS[3:]], 1):
        rows, before = unit_rows(t)[: len(ids)], numpy(variable)
        optimizer.apply([row_gradient(ids, rows, 9, sparse)], [variable])
        for i in set(ids):
            g = rows[ids == i].sum(axis=0)
            m[i], v[i] = beta_1 * m[i] + (1 - beta_1) * g, 0.999 * v[i] + 0.001 * g * g
            x[i] -= 0.1 * m[i] / (1 - beta_1**t) / np.sqrt(v[i] / (1 - 0.999**t))
        np.testing.assert_array_equal(np.delete(numpy(variable), ids, 0), np.delete(before, ids, 0))
    np.testing.assert_allclose(numpy(variable), x, atol=2e-4)


@both
@pytest.mark.parametrize(
    "options", [{}, {"angular_multiplier": False}, {"max_step": 0.05}, {"max_gradient": 0.5}]
)
def test_the_sphere_step_is_the_papers_rule(sparse, options):
    x, rows = unit_rows(), 3 * unit_rows(1)[:8]
    rows[-3:] = 0, 0, 0, 0
    rows[-2], rows[-1] = x[6], -x[7]  # Row 5 has no gradient; 6 and 7 have equal and opposite ones.
    variable = weight(x, kh.constraints.OnSphere())
    Optimizers.RiemannianSphereSGD(**options).apply(
        [row_gradient(IDS, rows, 9, sparse)], [variable]
    )
    expected = x.astype(float)
    for i in (1, 3, 4, 6, 7):
        g = rows[i == IDS].sum(axis=0)
        multiplier = (
            1 + x[i] @ g / np.linalg.norm(g) if options.get("angular_multiplier", True) else 1
        )
        step = -0.04 * multiplier * (np.eye(4) - np.outer(x[i], x[i])) @ g
        cap = options.get("max_step", 0.04 * options.get("max_gradient", np.inf))
        step *= min(1, cap / (np.linalg.norm(step) + 1e-30))
        expected[i] = (x[i] + step) / np.linalg.norm(x[i] + step)
    np.testing.assert_allclose(numpy(variable), expected, atol=1e-6)
    np.testing.assert_array_equal(numpy(variable)[[0, 2, 5, 8]], x[[0, 2, 5, 8]])


@both
def test_the_poincare_step_is_rescaled_projected_and_burnt_in(sparse):
    x, rows = 0.5 * unit_rows().astype(float), unit_rows(1)[:2] * np.float32([[1], [1000]])
    variable = weight(x, kh.constraints.InBall())
    optimizer = Optimizers.RiemannianPoincareSGD(0.5, burn_in_steps=1)
    for rate in (0.05, 0.5):
        optimizer.apply([row_gradient(IDS[:2], rows, 9, sparse)], [variable])
        x[1] -= rate * (1 - x[1] @ x[1]) ** 2 / 4 * rows[0]
    np.testing.assert_allclose(numpy(variable)[1], x[1], atol=1e-6)
    assert np.linalg.norm(numpy(variable)[3]) == pytest.approx(1 - 1e-5, abs=1e-6)


def mixed_model(optimizer, **options):
    model = keras.Sequential(
        [keras.Input((), dtype="int32"), kh.layers.SphereEmbedding(9, 4), keras.layers.Dense(1)]
    )
    model.compile(optimizer, "mse", **options)
    return model


def lengths(model):
    return np.linalg.norm(numpy(model.layers[0].embeddings), axis=1)


def test_rows_are_unit_after_ten_thousand_steps():
    model, rng = (
        mixed_model(Optimizers.RiemannianSphereSGD(), jit_compile=XLA, steps_per_execution=500),
        np.random.default_rng(0),
    )
    model.fit(rng.integers(9, size=20_000), rng.normal(size=20_000), batch_size=2, verbose=0)
    assert numpy(model.optimizer.iterations) == 10_000
    np.testing.assert_allclose(lengths(model), 1, atol=1e-6)


def test_another_optimizer_cannot_pull_rows_off_the_sphere():
    model = mixed_model(keras.optimizers.Adam(0.5))
    before = numpy(model.layers[0].embeddings)
    model.train_on_batch(IDS, IDS * 1.0)
    assert np.abs(numpy(model.layers[0].embeddings) - before).max() > 0.1
    np.testing.assert_allclose(lengths(model), 1, atol=2e-6)


def test_ordinary_weights_get_plain_sgd_on_the_schedule():
    rate = keras.optimizers.schedules.PiecewiseConstantDecay([0], [0.1, 0.01])
    plain, marked = weight(np.ones((2, 2))), weight(unit_rows(), kh.constraints.OnSphere())
    optimizer = Optimizers.RiemannianSphereSGD(rate)
    for _ in range(2):
        optimizer.apply([keras.ops.ones((2, 2)), keras.ops.ones((9, 4))], [plain, marked])
    np.testing.assert_allclose(numpy(plain), 0.89, rtol=1e-6)


def test_a_row_with_a_nan_gradient_stays():
    table = weight(np.ones((2, 2)))
    Optimizers.LazyAdam(0.5).apply([keras.ops.array([[1, np.nan], [1, 1]], "float32")], [table])
    np.testing.assert_allclose(numpy(table), [[1, 1], [0.5, 0.5]], atol=1e-4)


def test_a_manifold_optimizer_warns_if_nothing_is_marked():
    with pytest.warns(UserWarning, match="OnSphere"):
        Optimizers.RiemannianSphereSGD().build([weight(unit_rows())])


@pytest.mark.filterwarnings("ignore:.*InBall")
@pytest.mark.parametrize(
    "make",
    [
        lambda: Optimizers.LazyAdam(0.1, beta_2=0.9),
        lambda: Optimizers.RiemannianSphereSGD(
            Optimizers.FitDecay(0.1, span=(0, 4)), max_step=0.01
        ),
        lambda: Optimizers.RiemannianPoincareSGD(burn_in_steps=5),
    ],
)
def test_training_goes_on_alike_after_a_reload(make, tmp_path):
    model = mixed_model(make())
    model.train_on_batch(IDS, IDS * 1.0)
    copy = reloaded(model, tmp_path)
    for each in (model, copy):
        each.train_on_batch(IDS, -IDS * 1.0)
    for a, b in zip(model.get_weights(), copy.get_weights(), strict=True):
        np.testing.assert_array_equal(a, b)


@pytest.mark.parametrize("make", [Optimizers.LazyAdam, Optimizers.RiemannianSphereSGD])
def test_loss_scaling_under_mixed_float16(make):
    keras.utils.set_random_seed(0)
    with policy("mixed_float16"):
        model = mixed_model(make(0.05))
    losses = model.fit(IDS, IDS / 8, epochs=25, verbose=0).history["loss"]
    assert losses[-1] < losses[0] / 2
    np.testing.assert_allclose(lengths(model), 1, atol=2e-6)


def test_fit_decay_holds_and_then_falls():
    schedule = Optimizers.FitDecay(2.0, hold=0.5, power=2, span=(10, 30))
    assert [float(schedule(step)) for step in (10, 20, 25, 30, 99)] == [2, 2, 0.5, 0, 0]
