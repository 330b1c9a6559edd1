"""Searches with keras-tuner."""

import json

import keras
import keras_tuner
import pytest
import samples

import keras_hyperbolic as kh

QUICK = {"dim": 3, "min_steps": 32, "negatives": 4}


@pytest.mark.parametrize("kind", samples.KINDS)
def test_a_callback_can_monitor_each_objective(kind, write):
    _, source, settings = samples.RECIPES[kind]
    extra = {
        "hierarchy": {"holdout": 0.3},
        "words": {"validation": write("ship sail 9\nship cow 1\ncow hay 8\ndrum tide 2\n")},
    }.get(kind, {})
    name = {"words": "Word", "sentences": "Sentence"}.get(kind, kind.title()) + "HyperModel"
    tuned = getattr(kh.tuning, name)(source(), **settings | extra)
    hp, objective = keras_tuner.HyperParameters(), tuned.objective
    stop = keras.callbacks.EarlyStopping(objective.name, 1e9, mode=objective.direction)
    model = tuned.build(hp)
    model.jit_compile = False  # Compiling would take most of the test.
    score = tuned.fit(hp, model, epochs=5, steps_per_epoch=3, callbacks=[stop], verbose=0)
    first, last = model.history.history[objective.name]
    assert stop.best == first and score == {objective.name: last}


@pytest.mark.parametrize("tuner", ["hyperband", "bayesian"])
def test_the_other_tuners(tuner, tmp_path, monkeypatch):
    fit, starts = kh.tuning.HierarchyHyperModel.fit, []

    def watched(self, hp, model, **kwargs):
        moments = model.optimizer.variables[-1].numpy()
        model.jit_compile = False  # Compiling would take most of each trial.
        starts.append((kwargs.get("initial_epoch", 0), model.step, moments.any()))
        return fit(self, hp, model, **kwargs)

    monkeypatch.setattr(kh.tuning.HierarchyHyperModel, "fit", watched)
    source, epochs = samples.tree(2, 5), 3 if tuner == "hyperband" else 1
    found = kh.tuning.tune(
        "hierarchy", source, tmp_path, trials=2, tuner=tuner, epochs=epochs, **QUICK
    )
    run = kh.train_hierarchy(source, holdout=0.1, verbose=False, **found["settings"])
    reached = kh.evaluation.link_prediction(run.vectors.vectors, run.hierarchy, run._data.held_out)
    assert found["trials"] >= 2 and found["val_map"]["best"] == pytest.approx(reached["map"], 0.01)
    # A trial that Hyperband promotes goes on with its optimizer's state.
    assert all(step == 32 * epoch and moved == (epoch > 0) for epoch, step, moved in starts)
    assert any(epoch for epoch, _, _ in starts) == (tuner == "hyperband")


def test_a_search_resumes_and_train_takes_its_settings(cli, write, tmp_path, monkeypatch):
    source = write("".join(f"{a},{b}\n" for a, b in samples.tree(2, 5)))
    search = "tune", "hierarchy", source, "-o", tmp_path / "search", "--trials", 3
    search += "--dim", 3, "--epochs", 1, "--min-steps", 32
    fit, trials = kh.tuning.HierarchyHyperModel.fit, []

    def interrupted(self, hp, *args, **kwargs):
        trials.append(hp.values)
        if len(trials) == 2:
            raise KeyboardInterrupt
        return fit(self, hp, *args, **kwargs)

    monkeypatch.setattr(kh.tuning.HierarchyHyperModel, "fit", interrupted)
    assert cli(*search)[0] == 130
    assert cli(*search)[0] == 0
    assert len(trials) == 4 and trials[2] == trials[1]
    assert "dim was 3, and is now 4" in cli(*search, "--dim", 4)[2]
    best = tmp_path / "search/settings.json"
    assert cli("train", "hierarchy", source, "-o", tmp_path / "run", "--settings", best)[0] == 0
    assert json.loads(best.read_text()).items() <= kh.load(tmp_path / "run").settings.items()


def test_a_mistake_ends_a_search_with_one_message(cli, write, tmp_path):
    text, pairs = write("\n".join(samples.posts().values())), write("a b 1\nc d 2\n", "pairs.txt")
    flags = "--validation", pairs, "--dim", 4, "--min-steps", 2
    status, _, notes = cli("tune", "words", text, "-o", tmp_path / "search", *flags)
    assert status == 1 and "covers too few pairs" in notes and "Traceback" not in notes


def test_trials_that_all_diverge_end_with_one_message(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(kh.tuning.HierarchyHyperModel, "fit", lambda *_, **__: float("nan"))
    with pytest.raises(ValueError, match="not finite in any trial"):
        kh.tuning.tune("hierarchy", samples.tree(2, 5), tmp_path, trials=4, **QUICK)
    assert "Traceback" not in capsys.readouterr().err


@pytest.mark.parametrize("kind", kh.metrics.__all__)
def test_the_tuner_asks_which_way_a_metric_is_better_and_never_guesses(kind, tmp_path):
    import keras_tuner

    tree = kh.data.Hierarchy.from_pairs([("dog", "pet"), ("cat", "pet")])
    told = (tree, ["dog", "cat"]) * (kind in ("TreeDistance", "HierarchicalF1"))
    name = f"val_{getattr(kh.metrics, kind)(*told).name}"
    with pytest.raises(ValueError, match=r"keras_tuner\.Objective"):
        keras_tuner.RandomSearch(lambda hp: None, objective=name, directory=tmp_path)
