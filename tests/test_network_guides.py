"""The guides to whole networks, on made-up samples on which only a trained model scores well."""

import numpy as np
from scipy import sparse
from test_guides import figures, guide, table  # noqa: F401 (`guide` is a fixture.)

RNG = np.random.default_rng(0)


def test_link_prediction(guide, write, tmp_path):  # noqa: F811
    """Cliques, whose nodes' features say nothing: only the convolutions can tell a link."""
    edges = [(i, j) for i in range(120) for j in range(i) if i // 12 == j // 12]
    write("".join(f"{i},{j}\n" for i, j in edges), "edges.csv")
    sparse.save_npz(tmp_path / "features.npz", sparse.csr_matrix(RNG.normal(size=(120, 8))))
    printed = guide("link_prediction", tmp_path, "--steps", 60, "--dropouts", 0, "--rates", 0.03)
    assert min(figures(printed, name)[1] for name in ("ball", "flat")) > 0.92, printed
    assert figures(printed, "features alone")[1] < 0.75, printed


def test_attention_classifier(guide, write):  # noqa: F811
    rows = [(f"kind{i % 4} noise{RNG.integers(9)}", i % 4) for i in range(640)]
    texts = write(table("text intent", rows), "texts.csv")
    printed = guide("attention_classifier", texts, texts, "--dim", 4, "--rates", 0.03)
    assert min(figures(printed, name)[1] for name in ("ball", "flat")) > 0.95, printed


def test_variational_autoencoder(guide, tmp_path):  # noqa: F811
    """Four patterns, of which a perfect model needs log(4) = 1.39 nats to name one."""
    np.save(tmp_path / "rows.npy", np.repeat(np.eye(4), 4, axis=1)[np.arange(400) % 4])
    options = ("--dims", 2, "--spaces", "poincare", "--epochs", 40)
    printed = guide("variational_autoencoder", tmp_path / "rows.npy", *options)
    assert 1.3 < figures(printed, "poincare")[0] < 4.5 < figures(printed, "independent pixels")[0]
