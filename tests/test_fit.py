"""On a built-in model, Keras's arguments mean what they mean in Keras."""

import warnings
from pathlib import Path

import keras
import numpy as np
import pytest
import samples
import tensorflow as tf

import keras_hyperbolic as kh

TREE = kh.data.Hierarchy.from_pairs(samples.tree(2, 2))
QUIET = {"verbose": 0, "shuffle": False}


def dataset(steps=40):
    return kh.data.hierarchy_dataset(TREE, batch_size=8, min_steps=steps)


def build(**options):
    """Without XLA, which would only make these tests slower."""
    model = kh.models.build_hierarchy_model(TREE, 2, learning_rate=0.5, **options)
    model.compile(model.optimizer, jit_compile=False)
    return model


class Rates(keras.callbacks.Callback):
    def on_train_begin(self, logs=None):
        self.seen = []

    def on_train_batch_begin(self, batch, logs=None):
        self.seen.append(float(self.model.optimizer.learning_rate))


def decay(total):
    return 0.5 * np.minimum(2 * (1 - np.arange(total) / total), 1) ** 2


@pytest.fixture(scope="module")
def fitted():
    model = kh.models.build_hierarchy_model(TREE, 2)
    model.fit(dataset(), epochs=2, **QUIET)
    return model


@pytest.mark.parametrize("transform", [lambda d: d, lambda d: d.prefetch(1), lambda d: d.repeat()])
def test_steps_per_epoch_is_the_number_of_steps(transform):
    model = kh.models.build_hierarchy_model(TREE, 2)
    model.fit(transform(dataset()), epochs=2, steps_per_epoch=10, **QUIET)
    assert (model.step, model.steps_per_execution) == (20, 1)


def test_a_batch_callback_sees_every_step_of_the_decay():
    build().fit(dataset(10), epochs=2, callbacks=[rates := Rates()], **QUIET)
    np.testing.assert_allclose(rates.seen, decay(20), atol=1e-6)


def test_data_of_unknown_length_gets_a_warning_that_names_total_steps():
    with pytest.warns(UserWarning, match="total_steps") as caught:
        build().fit(dataset(5).filter(lambda *_: True), **QUIET)
    assert [w.filename for w in caught if "total_steps" in str(w.message)] == [__file__]


def test_a_schedule_with_total_steps_is_never_edited():
    model, rates, seen = build(total_steps=20), Rates(), []
    config = model.optimizer.get_config()["learning_rate"]
    with warnings.catch_warnings():
        warnings.filterwarnings("error", ".*total_steps")
        for data in (dataset(10), dataset(10).filter(lambda *_: True)):
            model.fit(data, callbacks=[rates], **QUIET)
            seen += rates.seen[:10]
    np.testing.assert_allclose(seen, decay(20), atol=1e-6)
    assert model.optimizer.get_config()["learning_rate"] == config


@pytest.mark.parametrize(("length", "steps"), [(3, None), (40, 3)])
def test_validation_takes_the_batches_it_is_given(length, steps):
    model, data = build(), dataset().sampler.dataset(None, length)
    history = model.fit(dataset(5), validation_data=data, validation_steps=steps, **QUIET).history
    assert int(model._loss_tracker.count) == 3 * 8
    assert history["val_loss"] == [model.evaluate(data, steps=steps, verbose=0)]


def test_compile_takes_positional_arguments_as_keras_does():
    model = build()
    model.compile("sgd", None, None, ["mae"], None, False, 4, False)
    assert (model.steps_per_execution, model.jit_compile) == (4, False)
    assert model.get_compile_config()["metrics"] == ["mae"]


@pytest.mark.parametrize("stored", [False, True])
def test_train_on_batch_moves_the_weights_after_fit(fitted, stored):
    model = kh.load(Path(__file__).parent / "stored/format-1/hierarchy").model if stored else fitted
    before = model.get_weights()[0]
    x, y, _ = next(dataset().as_numpy_iterator())
    model.train_on_batch(x | {"negatives": x["positives"].repeat(2, 1)[:, :6]}, y)
    assert np.abs(model.get_weights()[0] - before).max() > 1e-3
    assert model.steps_per_execution == 1


@pytest.mark.parametrize(
    ("callback", "expected"),
    [
        (keras.callbacks.LearningRateScheduler(lambda epoch, rate: rate / 2), [0.04, 0.02, 0.01]),
        (keras.callbacks.ReduceLROnPlateau("loss", 0.5, 1, min_delta=9), [0.08, 0.08, 0.04]),
    ],
)
def test_a_callback_may_set_a_recipes_rate(callback, expected, tmp_path):
    options = {"learning_rate": 0.08, "min_steps": 2, "callbacks": [callback, rates := Rates()]}
    samples.train("hierarchy", tmp_path, **options)
    np.testing.assert_allclose(rates.seen, np.repeat(expected, 2), 1e-6)
    model = kh.load(tmp_path).model
    assert model.step == 6 and 0 < float(model.optimizer.learning_rate) < 0.05


def test_a_fitted_model_exports_and_so_does_its_saved_copy(fitted, tmp_path):
    x = {name: ids[:3] for name, ids in next(iter(dataset()))[0].items()}
    fitted.save(tmp_path / "model.keras")
    for i, model in enumerate([fitted, keras.saving.load_model(tmp_path / "model.keras")]):
        model.export(tmp_path / str(i), verbose=False)
        served = tf.saved_model.load(tmp_path / str(i))
        np.testing.assert_allclose(served.serve(x), fitted(x), 1e-5)


@pytest.mark.parametrize("name", ["jose", "sentences"])
def test_the_other_models_export_too(name, runs, tmp_path):
    x = keras.utils.unpack_x_y_sample_weight(next(iter(samples.recipe(name).dataset())))[0]
    runs(name).model.export(tmp_path, verbose=False)
    served = tf.saved_model.load(tmp_path)
    np.testing.assert_allclose(served.serve(x), runs(name).model(x), 1e-3, 1e-3)


@pytest.mark.parametrize("loss", [kh.geometry.poincare.distance, kh.geometry.sphere.distance])
def test_a_geometry_function_reloads_as_a_loss(loss, tmp_path):
    model = keras.Sequential([keras.Input((3,)), kh.layers.PoincareReparam(2)])
    model.compile("sgd", loss)
    model.save(tmp_path / "model.keras")
    assert keras.saving.load_model(tmp_path / "model.keras").loss is loss


def test_the_builders_burn_in_follows_fit_unless_it_is_set():
    for given, expected in ((None, 2 * 3), (1, 1)):
        model = kh.models.build_hierarchy_model(TREE, 2, optimizer="riemannian-sgd")
        model.optimizer.burn_in_steps, model.jit_compile = given, False
        model.fit(dataset(3), epochs=4, **QUIET)
        assert model.optimizer.burn_in_steps == expected


def test_tracing_our_code_gives_no_warning(caplog):
    ball = kh.manifolds.PoincareBall(0.37)
    tf.function(lambda x: ball.distance(x, ball.expmap(x, x)))(tf.ones((2, 3)) / 9)
    assert "AutoGraph" not in caplog.text


def test_importing_claims_no_bare_name_in_keras():
    assert not [name for name in keras.saving.get_custom_objects() if ">" not in name]


def test_a_table_trains_as_usual_in_a_model_that_passes_no_training_on(monkeypatch):
    class Own(keras.Model):
        def __init__(self):
            super().__init__()
            self.table = kh.layers.SphereEmbedding(8, 3)

        def call(self, ids):
            return self.table(ids)

    model, ids = Own(), np.arange(8)
    model(ids)
    model.compile(kh.optimizers.RiemannianAdam(), "mse", jit_compile=True)
    monkeypatch.setattr(model.table.manifold, "project", None)
    with pytest.raises(ValueError, match=r"ids.*range"):
        model.fit(ids + 1, np.ones((8, 3)), verbose=0)
    assert np.isfinite(model.get_weights()[0]).all()
