"""`Hierarchy`, and the pipeline that samples from it."""

import itertools
import zipfile

import numpy as np
import pytest
import samples

import keras_hyperbolic as kh

Hierarchy = kh.data.Hierarchy
DIAMOND = [("d", "b"), ("d", "c"), ("b", "a"), ("c", "a")]
WORDNET = {
    "index.noun": "  1 Licence\nanimal n 1 1 ~ 1 0 01\ndog n 2 1 @ 2 0 04 02\nrex n 1 1 @ 1 0 03\n",
    "data.noun": (
        "  1 The licence\n01 05 n 02 animal 0 beast 0 001 ~ 02 n 0000 | alive\n"
        "02 05 n 01 Dog 0 001 @ 01 n 0000 | barks\n03 05 n 01 Rex 0 001 @i 02 n 0000 | a dog\n"
        "04 05 n 01 dog 1 001 @ 01 n 0000 | a cad\n"
    ),
}


def named(hierarchy, edges=None):
    edges = hierarchy.edges if edges is None else edges
    return sorted((hierarchy.keys[a], hierarchy.keys[b]) for a, b in edges)


def batches(dataset):
    return [batch for batch, _, _ in dataset.as_numpy_iterator()]


@pytest.mark.parametrize("seed", range(5))
def test_the_closure_is_reachability(seed):
    reach = np.tril(np.random.default_rng(seed).random((30, 30)) < 0.1, -1)
    hierarchy = Hierarchy.from_pairs(np.argwhere(reach).tolist())
    for via in range(30):
        reach |= reach[:, [via]] & reach[[via]]
    assert named(hierarchy) == sorted((str(a), str(b)) for a, b in np.argwhere(reach))
    direct = reach & ~(reach.astype(int) @ reach > 0)
    assert named(hierarchy, hierarchy.links) == sorted(
        (str(a), str(b)) for a, b in np.argwhere(direct)
    )


def test_loops_and_repeats_are_dropped_and_a_diamond_has_each_edge_once():
    hierarchy = Hierarchy.from_pairs([*DIAMOND, ("a", "a"), ("b", "a")], [1, 1, 2, 1, 9, 5])
    assert named(hierarchy) == sorted([*DIAMOND, ("d", "a")])
    assert hierarchy.weights[0] == 5


def test_a_cycle_is_named_unless_the_graph_is_undirected():
    pairs = [("x", "a"), ("a", "b"), ("b", "c"), ("c", "a")]
    with pytest.raises(ValueError, match="a -> b -> c -> a"):
        Hierarchy.from_pairs(pairs)
    assert len(Hierarchy.from_pairs(pairs, undirected=True).edges) == 8


@pytest.mark.parametrize("text", ["", "\n\n", "child,parent\n", "a\ta\n"])
def test_a_file_without_edges_is_an_error(write, text):
    with pytest.raises(ValueError, match=r"input\.txt"):
        Hierarchy.from_file(write(text))


def test_an_upside_down_file_is_refused(write):
    path = write("".join(f"{parent}\t{child}\n" for child, parent in samples.tree()))
    with pytest.raises(ValueError, match=r"upside down.*--columns 2,1"):
        Hierarchy.from_file(path)
    assert named(Hierarchy.from_file(path, columns="2,1", closure=False)) == sorted(samples.tree())


def test_a_deep_chain_needs_no_recursion_and_an_endless_one_is_refused():
    assert len(Hierarchy.from_pairs(itertools.pairwise(range(1500))).edges) == 1500 * 1499 // 2
    with pytest.raises(ValueError, match="the limit is"):
        Hierarchy.from_pairs(itertools.pairwise(range(100_000)))


def test_a_path_is_a_key_and_a_unique_last_step_finds_it(write):
    hierarchy = Hierarchy.from_file(write("# 2024\nA > Other\nB, b > Other\nB, b > C & D > E\n"))
    assert hierarchy.keys[hierarchy.index("E")] == "B, b > C & D > E" and len(hierarchy) == 6
    with pytest.raises(KeyError, match="ambiguous"):
        hierarchy.index("Other")


@pytest.mark.parametrize("root", ["", "NULL", "0"])
def test_a_table_of_ids_with_names(write, root):
    path = write(f"Shop 2024\nName,Parent ID,ID\nAll,{root},007\nNA,007,1.10\nnull,1.10,9\n")
    hierarchy = Hierarchy.from_file(path, closure=False)
    assert named(hierarchy) == [("1.10", "007"), ("9", "1.10")]
    assert hierarchy.keys[hierarchy.index("NA")] == "1.10"


def test_obo_keeps_live_terms_and_their_is_a_edges(write):
    text = (
        "format-version: 1.2\n[Term]\nid: X:1\nname: top\n[Term]\nid: X:2\nis_a: X:1 ! top\n"
        "[Term]\nid: X:3\nis_obsolete: true\n[Typedef]\nid: part_of\nis_a: X:1\n"
    )
    hierarchy = Hierarchy.from_file(write(text))
    assert named(hierarchy) == [("X:2", "X:1")] and len(hierarchy) == 2


def test_a_snap_edge_list(write):
    path = write("# Undirected graph\n# FromNodeId\tToNodeId\n1\t2\n2\t1\n2\t3\n3\t3\n")
    hierarchy = Hierarchy.from_file(path, undirected=True)
    assert named(hierarchy, hierarchy.links) == [("1", "2"), ("2", "3")]


def test_wordnet_from_a_folder_and_from_a_zip(write, tmp_path):
    with zipfile.ZipFile(tmp_path / "wordnet.zip", "w") as archive:
        for name, text in WORDNET.items():
            archive.write(write(text, f"dict/{name}"), f"wordnet/{name}")
    for path in (tmp_path / "dict", tmp_path / "wordnet.zip"):
        assert named(Hierarchy.from_file(path, closure=False)) == [
            ("dog.n.01", "animal.n.01"),
            ("dog.n.02", "animal.n.01"),
            ("rex.n.01", "dog.n.02"),
        ]
    assert Hierarchy.from_file(path, root="dog.n.02").keys == ("dog.n.02", "rex.n.01")


def test_a_load_says_what_it_understood(write, caplog):
    caplog.set_level("INFO", "keras_hyperbolic")
    Hierarchy.from_file(write("Parent;Child\na;b\na;b\nb;c\nc;c\n"))
    for fact in ("parent: `Parent`", "1 self-loops and 1 repeats", "3 nodes", "1 root", "depth 3"):
        assert fact in caplog.text


def test_a_split_holds_out_inner_edges_that_training_never_sees():
    whole = Hierarchy.from_pairs(samples.tree(2, 5))
    rest, held = whole.split(0.3, seed=1)
    assert sorted(named(rest) + named(whole, held)) == named(whole)
    assert all(len(child) < 6 and parent != "r" for child, parent in named(whole, held))
    np.testing.assert_array_equal(whole.split(0.3, seed=1)[1], held)
    hidden = set(map(tuple, held.tolist()))
    assert not hidden & set(map(tuple, rest.links.tolist()))
    for batch in batches(kh.data.hierarchy_dataset(rest, min_steps=20)):
        seen = zip(batch["anchors"].repeat(4).tolist(), batch["positives"].flat, strict=True)
        assert not hidden & set(seen)


@pytest.mark.parametrize(
    "pairs",
    [
        [("c", "b"), ("b", "a")],
        [(i, "hub") for i in range(9)],
        pytest.param(
            [("hub", i) for i in range(9)], marks=pytest.mark.filterwarnings("ignore:.*upside")
        ),
        DIAMOND,
        samples.tree(3, 5),
    ],
)
def test_negatives_are_never_the_node_or_an_ancestor(pairs):
    hierarchy = Hierarchy.from_pairs(pairs)
    related = np.eye(len(hierarchy), dtype=bool)
    related[tuple(hierarchy.edges.T)] = True
    dataset = kh.data.hierarchy_dataset(hierarchy, negatives=10, min_steps=5)
    for x, _, weights in dataset.as_numpy_iterator():
        assert related[x["anchors"], x["positives"]].all()
        assert (x["anchors"] != x["positives"]).all()
        possible = ~related.all(axis=1)[x["anchors"][:, 0]]
        np.testing.assert_array_equal(weights[:, 0], possible)
        assert not related[x["anchors"], x["negatives"]][possible].any()


def test_an_epoch_leads_with_every_edge_and_weights_set_the_shares():
    tree = Hierarchy.from_pairs(samples.tree())
    epoch = batches(kh.data.hierarchy_dataset(tree, batch_size=17, min_steps=1))
    leads = np.vstack([np.c_[x["anchors"], x["positives"][:, 0]] for x in epoch])
    assert sorted(leads.tolist()) == tree.edges.tolist()
    star = Hierarchy.from_pairs([("a", "r"), ("b", "r")], [1, 3])
    anchors = [x["anchors"] for x in batches(kh.data.hierarchy_dataset(star))]
    assert np.mean(anchors) == pytest.approx(0.75, abs=0.02)


def test_the_root_ends_nearest_the_origin_even_from_a_random_start():
    run = kh.train_hierarchy(samples.tree(), start="random", epochs=3, verbose=False)
    assert run.vectors.by_radius()[0][0] == "r"
    assert run.evaluate("reconstruction")["map"] > 0.95


@pytest.mark.parametrize(
    "settings",
    [
        {"geometry": "euclidean"},
        {"preset": "paper", "batch_size": 32, "min_steps": 500},
        {"preset": "paper", "optimizer": "riemannian-sgd", "batch_size": 16, "min_steps": 200},
        {"undirected": True},
    ],
)
def test_each_recipe_improves_on_a_random_layout(settings):
    scores = [
        kh.train_hierarchy(
            samples.tree(), epochs=epochs, verbose=False, **{"start": "paper"} | settings
        ).evaluate("reconstruction")["map"]
        for epochs in (0, 4)
    ]
    assert scores[1] > max(scores[0] + 0.15, 0.7)


@pytest.mark.parametrize(("epochs", "passes"), [(4, 2), (30, 10)])
def test_burn_in_is_counted_in_passes(epochs, passes):
    settings = {"optimizer": "riemannian-sgd", "epochs": epochs, "min_steps": 7, "batch_size": 99}
    run = kh.train_hierarchy(samples.tree(), verbose=False, **settings)
    assert run.model.optimizer.burn_in_steps == passes * run.model.step // epochs


def test_any_keras_encoder_over_features_learns_and_reloads(tmp_path):
    import keras

    tree = Hierarchy.from_pairs(samples.tree(2, 3))
    encoder = keras.Sequential([keras.layers.Dense(32)])
    model = kh.models.build_hierarchy_model(tree, 5, encoder=encoder, features=np.eye(len(tree)))
    model.fit(kh.data.hierarchy_dataset(tree), epochs=3, verbose=0)
    model.save(tmp_path / "model.keras")
    points = keras.saving.load_model(tmp_path / "model.keras").points(len(tree))
    assert kh.evaluation.reconstruction(points, tree)["map"] > 0.9


def test_a_mistyped_optimizer_is_answered_with_all_three():
    with pytest.raises(ValueError, match=r"Expected one of .*'riemannian-sgd'"):
        kh.models.build_hierarchy_model(Hierarchy.from_pairs(DIAMOND), optimizer="riemannian_sgd")


def test_new_nodes_find_their_parents_and_old_vectors_stay_bit_identical(runs, tmp_path):
    old = runs("hierarchy")
    old.add_nodes([("new", "r01"), ("newer", "new"), ("other", "r2")]).save(tmp_path / "run")
    grown = kh.load(tmp_path / "run")
    np.testing.assert_array_equal(grown.vectors[old.vectors.keys], old.vectors.vectors)
    assert grown.neighbors("other", 1)[0][0] in ("r2", "r")
    assert {key for key, _ in grown.neighbors("newer", 4)} == {"new", "r01", "r0", "r"}


def test_a_text_encoder_places_names_that_it_never_saw(runs):
    run = runs("named")
    found = run.parents(["Grape Juice", "silk socks", "Rubber Hammer"], k=1)
    assert [best for ((best, _),) in found] == ["Food", "Clothes", "Tools"]
    assert run.embed(["Grape Juice", "", "zzzz", "Tools"]).known.tolist() == [1, 0, 0, 1]


def test_an_ancestor_that_the_edges_imply_is_no_negative_if_they_are_transitive():
    whole = kh.data.Hierarchy.from_pairs(samples.tree(2, 5))
    links = kh.data.Hierarchy.from_pairs(samples.tree(2, 5), closure=False)

    def ancestors_drawn(transitive):
        stack = next(kh.data.hierarchy_dataset(links, transitive=transitive).sampler.stacks(0, 50))
        pairs = np.stack(np.broadcast_arrays(stack["anchors"], stack["negatives"]), -1)
        return set(map(tuple, pairs.reshape(-1, 2))) & set(map(tuple, whole.edges))

    assert ancestors_drawn(False) and not ancestors_drawn(True)


def test_held_out_edges_that_follow_from_the_rest_are_scored_apart():
    run = kh.train_hierarchy(samples.tree(2, 6), holdout=0.3, epochs=0)
    scores, keys = run.evaluate("link-prediction"), run.hierarchy.keys
    closed = kh.data.Hierarchy.from_pairs((keys[a], keys[b]) for a, b in run.hierarchy.edges)
    implied = len(closed.edges) - len(run.hierarchy.edges)
    assert scores["implied"]["edges"] == implied > 0
    assert scores["not_implied"]["edges"] == scores["edges"] - implied > 0
