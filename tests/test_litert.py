"""A model with our heads runs in the stock LiteRT interpreter, which has no Flex op."""

import keras
import numpy as np
import pytest
from ai_edge_litert.interpreter import Interpreter

import keras_hyperbolic as kh

L = kh.layers
PAIRS = [(f"leaf{i}", f"group{i % 6}") for i in range(60)]
TREE = kh.data.Hierarchy.from_pairs([*PAIRS, ("leaf0", "group1")])


@pytest.mark.filterwarnings("ignore")
def test_every_head_gives_pythons_answers(tmp_path):
    x = keras.Input((20,))
    ball, polar = (L.PoincareReparam(16, coordinates=form)(x) for form in ("ball", "polar"))
    head = L.HierarchyClassifier(TREE, units=16, activation="softmax")
    tree = head(x)
    outputs = {
        "tree": tree,
        "decoded": L.TreeDecoder(TREE, head.classes)(tree),
        "several": L.HierarchyClassifier(TREE, units=16, multi_label=True)(x),
        "flat": L.PoincareClassifier(60)(ball),
        "few": L.PoincareClassifier(3)(ball),
        "deep": L.PoincareClassifier(60)(polar),
        "planes": L.PoincareMLR(5)(L.PoincareDense(8)(ball)),
        "deep planes": L.PoincareMLR(5)(L.PoincareDense(8)(polar)),
        "hyperboloid": L.HierarchyClassifier(TREE, units=9, manifold=kh.manifolds.Lorentz())(x),
        "sphere": L.SphereClassifier(5)(x),
    }
    model, features = keras.Model(x, outputs), np.random.default_rng(0).normal(size=(3, 20))
    model.export(tmp_path / "model.tflite", format="litert", verbose=False)
    assert b"Flex" not in (tmp_path / "model.tflite").read_bytes()
    run = Interpreter(str(tmp_path / "model.tflite")).get_signature_runner()
    found = run(**dict.fromkeys(run.get_input_details(), features.astype("float32")))
    for name, expected in model(features).items():
        np.testing.assert_allclose(found[name], expected, rtol=1e-3, atol=1e-4, err_msg=name)
