"""Any text in the ball: a head on an encoder, trained from plain pairs."""

import numpy as np
import pytest
import tensorflow as tf
import tiny

import keras_hyperbolic as kh

# A thing is general by itself, and specific in a colour. No pair is linked to another thing's.
THINGS, NEW = tiny.OTHERS[:240:4], tiny.OTHERS[241:320:4]
PAIRS = [(f"{tiny.COLOURS[(i + j) % 9]} {x}", x) for i, x in enumerate(THINGS) for j in range(3)]
SPECIFIC = [f"{tiny.COLOURS[i % 9]} {thing}" for i, thing in enumerate(NEW)]


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    root = tmp_path_factory.mktemp("generality")
    options = {"encoder": tiny.encoder(root / "encoder"), "head_dim": 32, "epochs": 0}
    kh.train_hierarchy(PAIRS, root / "run", **options, verbose=False)
    return kh.load(root / "run")


def test_the_more_general_of_two_new_texts_is_nearer_to_the_origin(run):
    general, specific = (found.radius(found.vectors) for found in map(run.embed, (NEW, SPECIFIC)))
    assert np.mean(general < specific) >= 0.9 and specific.max() <= 8


def test_is_a_tells_true_pairs_from_reversed_and_shuffled_ones(run):
    true, reversed_ = run.is_a(SPECIFIC, NEW), run.is_a(NEW, SPECIFIC)
    assert true.mean() > 0.7 and max(reversed_.mean(), run.is_a(SPECIFIC, NEW[::-1]).mean()) < 0.3
    assert run.is_a(SPECIFIC[0], NEW[0]) == pytest.approx(true[0], abs=1e-4)
    assert run.is_a(SPECIFIC, NEW[3]).argmax() == 3 and run.is_a([], []).shape == (0,)
    assert (run.is_a(*PAIRS[0]), run.is_a(*PAIRS[0][::-1])) == (1, 0)
    with pytest.warns(UserWarning, match="such as '🚲'"):
        assert run.is_a("🚲", NEW[0]) == 0
    with pytest.raises(ValueError, match="`parents`"):
        run.is_a(SPECIFIC, NEW[:2])


def test_nodes_and_new_texts_lie_in_one_space(run):
    name, names = PAIRS[0][0], run.tables["names"]
    found = run.embed([name, name.replace(" ", "  "), ""])  # The second is no node's.
    np.testing.assert_array_equal(found.vectors[0], names[name])
    np.testing.assert_allclose(found.vectors[1], names[name], atol=1e-5)
    assert found.known.tolist() == [True, True, False] and found.vectors.shape == (3, 32)
    assert run.neighbors(name.replace(" ", "  "), 1)[0][0] == name
    assert run.parents(f"teal {THINGS[5]}", 1)[0][0] == THINGS[5]


def test_an_update_moves_no_texts_point(run):
    new, texts = run.add_nodes([(SPECIFIC[0], THINGS[0])], steps=1), [*PAIRS[0], SPECIFIC[0]]
    before, after = (each.embed(texts).vectors for each in (run, new))
    np.testing.assert_array_equal(before[:2], after[:2])
    np.testing.assert_allclose(before[2], after[2], atol=1e-5)


def test_a_run_on_a_sphere_serves_new_texts_too():
    run = kh.train_hierarchy(PAIRS[:6], encoder="text", geometry="sphere", epochs=0, verbose=False)
    served, text = run._signatures(), f"teal {THINGS[1]}"
    for name, column in (("neighbors", "similarities"), ("parents", "distances")):
        found = getattr(served, name)(tf.constant([text]), tf.constant(1))[column]
        assert float(found[0, 0]) == pytest.approx(getattr(run, name)(text, 1)[0][1], 1e-4)


def test_a_run_with_no_head_says_how_to_get_one(runs):
    with pytest.raises(ValueError, match="--encoder"):
        runs("hierarchy").is_a("r0", "r")
