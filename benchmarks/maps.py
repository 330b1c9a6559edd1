"""Maps of a phylogeny, of graphs and of vectors, beside flat space and scikit-learn's t-SNE.

The figures are measured here, over all pairs and from the files, and not by the run's own scores.
"""

import newick
import numpy as np
from common import Folders, main, report, timed, train
from scipy import sparse
from scipy.sparse import csgraph

import keras_hyperbolic as kh
from keras_hyperbolic.manifolds import PoincareBall, Product, Sphere

TREE = "maps/web_of_life.nwk"
NEWS = "20news/20news-bydate.tar.gz"


def _kept_of_graph(run, links, nodes: np.ndarray, keys: list[str]) -> dict[str, dict[str, float]]:
    """For each table, the distortion after the run's own scale, and the share of ten nearest."""
    sums = {name: np.zeros(3) for name in run.tables}
    for part in np.array_split(np.arange(len(nodes)), 1 + len(nodes) // 100):
        true = csgraph.dijkstra(links, directed=False, indices=nodes[part])[:, nodes]
        true[np.arange(len(part)), part] = np.inf
        tenth, apart = np.partition(true, 9)[:, 9:10], np.isfinite(true) & (true > 0)
        for name, table in run.tables.items():
            points = table[keys]
            found = table.manifold.pairwise_distance(points[part], points) * run._data.scales[name]
            found[np.arange(len(part)), part] = np.inf
            kept = np.take_along_axis(true, np.argpartition(found, 9)[:, :10], 1) <= tenth + 1e-12
            sums[name] += np.abs(found[apart] / true[apart] - 1).sum(), apart.sum(), kept.sum()
    return {
        name: {"distortion": errors / pairs, "kept": kept / (10 * len(nodes))}
        for name, (errors, pairs, kept) in sums.items()
    }


def _phylogeny(folders: Folders, dim: int) -> None:
    nodes, links = newick.read(folders.data / TREE)[:1], []
    for parent, node in enumerate(nodes):
        links += [(len(nodes) + i, parent, x.length) for i, x in enumerate(node.descendants)]
        nodes += node.descendants
    children, parents, lengths = zip(*links, strict=True)
    tips = np.flatnonzero([node.is_leaf for node in nodes])
    folder = folders.work / f"tree-{dim}"
    cost, run = train("map", folders.data / TREE, folder, "--dim", dim), kh.load(folder)
    links = sparse.csr_array((lengths, (children, parents)), (len(nodes),) * 2)
    found = _kept_of_graph(run, links, tips, [nodes[tip].name for tip in tips])
    report(f"Web of Life, d={dim}", **found, **cost, printed=run.evaluate("distortion"))


def phylogeny(folders: Folders) -> None:
    _phylogeny(folders, 8)


def disk(folders: Folders) -> None:
    """The README's picture, coloured by the tree's own largest clades."""
    _phylogeny(folders, 2)
    waiting, clades = newick.read(folders.data / TREE)[:1], []
    while waiting:
        tips = waiting[-1].get_leaf_names()
        clades += [tips] * (150 < len(tips) <= 1500)
        waiting[-1:] = waiting[-1].descendants * (len(tips) > 1500)
    rows = (f"{tip},clade {i + 1}\n" for i, tips in enumerate(clades) for tip in tips)
    (labels := folders.work / "clades.csv").write_text("id,label\n" + "".join(rows))
    kh.load(folders.work / "tree-2").plot(folders.work / "phylogeny.png", labels=labels)


def _graph(folders: Folders, name: str) -> None:
    path = folders.data / f"graphs/{name}.edges"
    keys, ends = np.unique(np.loadtxt(path, str), return_inverse=True)
    links = sparse.csr_array((np.ones(ends.size // 2), ends.reshape(-1, 2).T), (len(keys),) * 2)
    product = Product([(PoincareBall(), 5), (Sphere(), 6)])
    for title, dim, space in ("ball", 10, "poincare"), ("ball and sphere", 11, product):
        run, seconds = timed(kh.train_map, path, None, dim, space, verbose=False)
        found = _kept_of_graph(run, links > 0, np.arange(len(keys)), keys.tolist())
        report(f"{name}, {title}", **found, seconds=seconds)


def power(folders: Folders) -> None:
    _graph(folders, "inf-power")


def phds(folders: Folders) -> None:
    _graph(folders, "ca-CSphd")


def _beside_tsne(folders: Folders, name: str, vectors: np.ndarray) -> None:
    from sklearn.manifold import TSNE

    run, seconds = timed(kh.train_map, vectors, verbose=False)
    if not (cache := folders.work / f"tsne-{name}.npy").exists():
        np.save(cache, TSNE(random_state=0).fit_transform(vectors))
    keys = run.vectors.keys
    peer, source = (kh.vectors.Vectors(keys, x, "euclidean") for x in (np.load(cache), vectors))
    true, shares = source.most_similar(keys, 30), {}
    for title, table in {"disk": run.vectors, "flat": run.table("flat"), "t-SNE": peer}.items():
        pairs = list(zip(true, table.most_similar(keys, 30), strict=True))
        shares[title] = {
            k: np.mean([len(dict(a[:k]).keys() & dict(b[:k])) / k for a, b in pairs])
            for k in (10, 15, 30)
        }
    report(f"{name}, share of the nearest kept", **shares, seconds=seconds)


def cells(folders: Folders) -> None:
    for name in ("olsson", "moignard"):
        rows = (folders.data / f"maps/{name}.csv").read_text().splitlines()[1:]
        _beside_tsne(folders, name, np.array([row.split(",")[:-1] for row in rows], float))


def news(folders: Folders) -> None:
    """The documents' vectors of JoSE."""
    if not (folders.work / "news").exists():
        train("jose", folders.data / NEWS, folders.work / "news")
    _beside_tsne(folders, "news", kh.load(folders.work / "news").table("documents").vectors)


def _growth(folders: Folders, name: str, write) -> None:
    small, large = (
        train("map", write(size, np.random.default_rng(0)), folders.work / "large")
        for size in (10_000, 100_000)
    )
    report(name, small=small, large=large, ratio=large["seconds"] / small["seconds"])


def large_tree(folders: Folders) -> None:
    def write(size, rng):
        parts = [f"t{i}" for i in range(size)]
        while len(parts) > 1:
            at = rng.integers(len(parts) - 1)
            parts[at] = (
                f"({parts[at]}:{rng.exponential():.4f},{parts.pop()}:{rng.exponential():.4f})"
            )
        (path := folders.work / "large.nwk").write_text(parts[0] + ";")
        return path

    _growth(folders, "a random tree of 10,000 and of 100,000 tips", write)


def large_vectors(folders: Folders) -> None:
    def write(size, rng):
        centres = 3 * rng.normal(size=(100, 50))
        vectors = centres[rng.integers(100, size=size)] + rng.normal(size=(size, 50))
        np.save(path := folders.work / "large.npy", vectors.astype("float32"))
        return path

    _growth(folders, "10,000 and 100,000 random vectors of 50 numbers", write)


if __name__ == "__main__":
    main(__doc__, phylogeny, disk, power, phds, cells, news, large_tree, large_vectors)
