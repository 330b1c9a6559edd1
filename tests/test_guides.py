"""The examples on real data, run on made-up samples from which only a trained model scores well."""

import re
import runpy
import sys

import numpy as np
import pytest
import samples
import tiny
from processes import TESTS


@pytest.fixture
def guide(monkeypatch, capsys, tmp_path):
    """Runs an example, and returns what it printed. It must leave the current folder alone."""

    def run(name, *arguments):
        path, here = TESTS.parent / "examples" / f"{name}.py", tmp_path / "here"
        here.mkdir()
        monkeypatch.chdir(here)
        monkeypatch.setattr(sys, "argv", [str(path), *map(str, arguments)])
        runpy.run_path(str(path), run_name="__main__")
        assert not list(here.iterdir())
        return capsys.readouterr().out

    return run


def figures(printed, label):
    """The numbers in a row of a printed table."""
    row = re.search(rf"^{re.escape(label)}  +([\d. /]+)$", printed, re.M)
    assert row, printed
    return [float(number) for number in row[1].replace("/", " ").split()]


def table(header, rows):
    return "".join(",".join(map(str, row)) + "\n" for row in [header.split(), *rows])


def test_classify_into_a_tree(guide, write, tmp_path):
    rng, links = np.random.default_rng(0), samples.tree(3, 2)
    leaves = [child for child, _ in links if len(child) == 3]
    texts = [(f"{leaf} {leaf[:2]} noise{rng.integers(5)}", leaf) for leaf in leaves * 175]
    write(table("id parent", [("r", ""), *links]), "tree.csv")
    write(table("text code", texts), "index.csv")
    printed = guide("classify_into_a_tree", tmp_path, "--features", 12, "--epochs", 4)
    for head in ("Dense", "HierarchyClassifier"):
        accuracy, distance = figures(printed, head)
        assert accuracy > 0.9 and distance < 0.3, printed
    assert re.search(r"is (r\d\d); the answer is \1$", printed, re.M), printed


def test_place_in_a_taxonomy(guide, write, tmp_path):
    tiny.encoder(tmp_path / "encoder")
    options = ("--encoder", tmp_path / "encoder", "--epochs", 0, "--output", tmp_path / "out")
    printed = guide("place_in_a_taxonomy", write(tiny.taxonomy(), "tree.csv"), *options)
    assert figures(printed, "run.place")[0] >= 0.9 > figures(printed, "nearest name")[0]
    # The scorer's start ranks most of these rightly, but only training makes it sure.
    sureness = [int(percent) for percent in re.findall(r"goes under .* \((\d+)%\)", printed)]
    assert np.median(sureness) > 80, printed
    assert "10 added; 100% of the old vectors are unchanged" in printed
    assert (tmp_path / "out" / "explorer.html").stat().st_size


def test_topics_and_search(guide, write):
    rng = np.random.default_rng(0)
    # Two texts of a topic seldom share a word, so untrained words give an NMI of only 0.8.
    rows = [
        (" ".join(f"{topic}{number}" for number in rng.integers(300, size=4)), topic)
        for topic in list(samples.TOPICS) * 600
    ]
    texts = write(table("text scenario", rows), "texts.csv")
    printed = guide("topics_and_search", texts, "--epochs", 10)
    nmi, precision = figures(printed, "JoSE")
    assert nmi > 0.95 and precision > 0.95, printed
    assert figures(printed, "TF-IDF")[1] > 0.9


def test_distribute_and_serve(guide, write, tmp_path):
    rng = np.random.default_rng(0)
    # A user likes one genre of eight, and no film is a hit.
    rows = [
        (user + 1, 1000 + user % 8 + 8 * film, 5)
        for user in range(240)
        for film in rng.permutation(20)[:16]
    ]
    ratings = write(table("userId movieId rating", rows), "ratings.csv")
    printed = guide("distribute_and_serve", ratings, "--epochs", 3, "--output", tmp_path / "out")
    assert figures(printed, "served model")[0] > 0.9 > 0.3 > figures(printed, "popularity")[0]
    assert (tmp_path / "out" / "recommender" / "1" / "saved_model.pb").exists()


def test_reproduce_wordnet(guide, write):
    rng = np.random.default_rng(0)
    # A lopsided tree, which the start does not already lay out well.
    links = [(f"n{node}", f"n{rng.integers(node)}") for node in range(1, 200)]
    printed = guide("reproduce_wordnet", write(table("child parent", links)), "--epochs", 1)
    methods = ("defaults", "untrained start", "Euclidean", "paper's preset")
    trained, untrained, flat, paper = (figures(printed, method)[1] for method in methods)
    assert trained > max(untrained + 0.02, flat), printed
    assert paper > 0.15, printed


def test_graph_in_a_product(guide, write):
    edges = write("".join(f"{child} {parent}\n" for child, parent in samples.tree(3, 3)), "edges")
    printed = guide("graph_in_a_product", edges, "--steps", 250)
    # Untrained points have a distortion of about 0.3.
    assert figures(printed, "ball")[0] < figures(printed, "flat")[0] < 0.15, printed


def test_knowledge_graph(guide, write, tmp_path):
    """Only the symmetry of a relation, learned from the other pairs, gives a test fact away."""
    forward, back = ([f"{a}{i} twin {b}{i}\n" for i in range(60)] for a, b in ("ab", "ba"))
    for name, lines in {
        "train": forward + back[10:],
        "valid": back[:2],
        "test": back[2:10],
    }.items():
        write("".join(lines), f"{name}.txt")
    printed = guide("knowledge_graph", tmp_path, "--dim", 8, "--epochs", 300, "--rate", 0.03)
    # By chance it is 0.045.
    assert min(figures(printed, name)[1] for name in ("RotE", "RotH")) > 0.15, printed
