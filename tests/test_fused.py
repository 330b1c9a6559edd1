"""The fused steps are the Keras layers' steps."""

import keras
import numba
import numpy as np
import pytest
import samples
import tensorflow as tf

import keras_hyperbolic as kh
from keras_hyperbolic.training.fused import step as fused
from keras_hyperbolic.training.fused.products import multiply

SHORT = samples.posts(40, 7)
CASES = {
    "hierarchy": ("hierarchy", None, {"start": "random"}),
    "plane": ("hierarchy", None, {"dim": 2}),
    "words": ("words", None, {"start": "random", "dim": 20}),
    "excluding": ("words", None, {"exclude_neighbors": True, "sharpness": 2.5}),
    "jose": ("jose", None, {"margin": 0.4, "dim": 20}),
    "short texts": ("jose", SHORT, {"margin": 0.4, "negatives": 3, "max_gradient": None}),
}


def made(case):
    kind, source, settings = CASES[case]
    recipe = samples.recipe(kind, source, **settings)
    model = recipe.build()
    if kind != "jose":  # Adam would take a full step along a gradient that is nothing but rounding.
        model.optimizer.epsilon = 1e-4
    return model, recipe.dataset()


def fit(model, dataset, steps=5, epochs=2, **options):
    """Trains, and returns whether the steps were fused."""
    seen = []
    spy = keras.callbacks.LambdaCallback(on_train_end=lambda _: seen.append(model.train_function))
    options["callbacks"] = [spy, *options.get("callbacks", ())]
    model.fit(dataset, epochs=epochs, steps_per_epoch=steps, verbose=0, **options)
    return isinstance(seen[0], fused.TrainFunction)


def state(model):
    variables = [*model.weights, *model.optimizer.variables]
    return [v.numpy() for v in variables if "scratch" not in v.name]


@pytest.mark.parametrize("case", CASES)
def test_ten_fused_steps_are_the_layers(case):
    (model, dataset), (reference, _) = made(case), made(case)
    before, reference.jit_compile = model.get_weights(), False
    assert fit(model, dataset) and not fit(reference, dataset)
    assert np.abs(model.get_weights()[0] - before[0]).max() > 0.01
    for found, expected in zip(state(model), state(reference), strict=True):
        np.testing.assert_allclose(found, expected, rtol=1e-5, atol=1e-5)
    np.testing.assert_allclose(*(m.history.history["loss"] for m in (model, reference)), 1e-5)
    assert sorted(model._seen_inputs) == sorted(reference._seen_inputs)


@pytest.mark.parametrize("case", ["hierarchy", "words", "jose"])
def test_the_number_of_threads_changes_no_bit(case, monkeypatch):
    monkeypatch.setattr(fused, "_FLOATS_A_THREAD", 1)
    results = []
    for threads in (1, 2, 3):
        monkeypatch.setattr(numba.config, "NUMBA_NUM_THREADS", threads)
        model, dataset = made(case)
        assert fit(model, dataset)
        results.append([*state(model), model.history.history["loss"]])
    np.testing.assert_equal(results[1:], [results[0]] * 2)


def test_a_callback_sees_and_sets_the_weights_and_its_copies_stay_as_they_were():
    model, dataset = made("jose")
    table, seen = model.centres.embeddings, []
    start = table.numpy()

    def look(batch, logs):
        seen.append((tf.identity(table.value), table.numpy()))
        if batch == 2:
            table.assign(start)

    assert fit(model, dataset, 4, 1, callbacks=[keras.callbacks.LambdaCallback(on_batch_end=look)])
    for tensor, array in seen:
        np.testing.assert_array_equal(tensor, array)
    moved = [np.abs(array - start).sum() for _, array in seen]
    assert 0 < moved[0] < moved[1] < moved[2] > moved[3] > 0


def test_a_run_begun_on_one_path_goes_on_on_the_other(tmp_path):
    (model, dataset), (whole, _) = made("hierarchy"), made("hierarchy")
    for each in (model, whole):
        each.compile(kh.optimizers.LazyAdam(0.05, beta_1=0, epsilon=1e-4))
    assert fit(whole, dataset, epochs=3) and fit(model, dataset, epochs=1)
    for jit in (False, True):
        model.save(tmp_path / "model.keras")
        model = keras.saving.load_model(tmp_path / "model.keras")
        model.jit_compile = jit
        assert fit(model, dataset, epochs=1) == jit
    np.testing.assert_allclose(model.get_weights(), whole.get_weights(), atol=1e-5)


def adam(**options):
    return kh.optimizers.LazyAdam(**{"beta_1": 0} | options)


@pytest.mark.parametrize(
    "change",
    [
        lambda model: model.compile(adam(beta_1=0.9)),
        lambda model: model.compile(adam(weight_decay=0.1)),
        lambda model: model.compile(adam(), metrics=[kh.metrics.RecallAtK(1)]),
        lambda model: model.compile(adam(), kh.losses.SoftmaxRankingLoss(reduction="sum")),
        lambda model: model.compile(keras.optimizers.SGD()),
        lambda model: setattr(model.encoder, "trainable", False),
        lambda model: setattr(model.encoder.steps[0], "manifold", kh.manifolds.PoincareBall(2.0)),
    ],
)
def test_anything_else_takes_the_layers(change):
    model, dataset = made("hierarchy")
    model.compile(adam())
    assert model._fused_step(dataset.sampler, kh.data.sampler.WHOLE)
    change(model)
    assert model._fused_step(dataset.sampler, kh.data.sampler.WHOLE) is None


def test_a_dataset_of_a_larger_input_is_refused_before_any_step():
    model, _ = made("hierarchy")
    before = model.get_weights()
    with pytest.raises(ValueError, match="built for other data"):
        fit(model, kh.data.hierarchy_dataset(kh.data.mammals()))
    np.testing.assert_equal(model.get_weights(), before)


@pytest.mark.parametrize(
    "shape", [(48, 100, 32), (32, 48, 100), (7, 1, 17), (6, 5, 16), (5, 9, 40)]
)
def test_a_product_is_numpys_and_writes_nothing_else(shape):
    (rows, depth, columns), rng = shape, np.random.default_rng(0)
    a, b = rng.random((rows, depth), np.float32), rng.random((depth, columns), np.float32)
    for left in (a, np.asfortranarray(a)):
        out = np.zeros((rows + 1, columns + 1), np.float32)
        multiply(left, b, out)
        np.testing.assert_allclose(out, np.pad(a @ b, (0, 1)), rtol=1e-5)


@pytest.mark.parametrize("case", ["hierarchy", "jose"])
def test_a_constraint_of_the_users_holds(case):
    model, dataset = made(case)
    model.weights[0].constraint = keras.constraints.NonNeg()
    assert not fit(model, dataset, steps=1, epochs=1)
    assert model.weights[0].numpy().min() == 0
