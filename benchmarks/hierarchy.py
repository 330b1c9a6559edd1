"""WordNet's nouns and smaller taxonomies, beside gensim and the paper."""

import importlib
import itertools
import time

import numpy as np
from common import Folders, command, main, report, timed, train
from scipy import sparse

import keras_hyperbolic as kh


def speed(folders: Folders) -> None:
    from gensim.models.poincare import PoincareModel

    nouns, run = kh.data.Hierarchy.from_file(folders.wordnet), folders.work / "wordnet"
    peer = PoincareModel([(nouns.keys[a], nouns.keys[b]) for a, b in nouns.edges], 10, burn_in=0)
    gensim_pass = timed(peer.train, epochs=1, print_every=10**9)[1]
    ours = train("hierarchy", folders.wordnet, run, "--dim", 10)
    report("train d=10", **ours, gensim_pass=gensim_pass, passes=ours["seconds"] / gensim_pass)
    report("reconstruction d=10", **command("evaluate", run, "reconstruction", "--json"))
    pairs = folders.data / "hyperlex/nouns-verbs/hyperlex-nouns.txt"
    report("HyperLex nouns", **kh.load(run).evaluate("hyperlex", pairs))

    nodes, keys = kh.load(run).vectors, nouns.keys[::20]
    rate = len(keys) / timed(nodes.most_similar, keys)[1]
    peer_rate = 100 / timed(lambda: [peer.kv.most_similar(key, 10) for key in keys[:100]])[1]
    report("top-10 queries a second", ours=rate, gensim=peer_rate, ratio=rate / peer_rate)


def _table(folders: Folders, name: str, dims: tuple[int, ...], **settings: object) -> None:
    nouns = kh.data.Hierarchy.from_file(folders.wordnet)
    for dim in dims:
        run = kh.train_hierarchy(nouns, dim=dim, verbose=False, **settings)
        report(f"{name} d={dim}", **run.evaluate("reconstruction"))


def untrained(folders: Folders) -> None:
    _table(folders, "untrained", (2, 5, 10), epochs=0)


def few(folders: Folders) -> None:
    _table(folders, "defaults", (2, 5))


def many(folders: Folders) -> None:
    _table(folders, "defaults", (20, 100))
    _table(folders, "untrained", (20, 100), epochs=0)
    _table(folders, "Euclidean baseline", (100,), geometry="euclidean")


def lorentz(folders: Folders) -> None:
    """Eleven coordinates, for ten dimensions."""
    _table(folders, "Lorentz", (11,), geometry="lorentz")


def euclidean(folders: Folders) -> None:
    _table(folders, "Euclidean baseline", (5, 20), geometry="euclidean")


def two_tables(folders: Folders) -> None:
    """The strong flat baseline: a vector as a child, another as a parent, and their dot product."""
    nouns = kh.data.Hierarchy.from_file(folders.wordnet)
    above = sparse.csr_array((np.ones(len(nouns.edges), bool), nouns.edges.T), (len(nouns),) * 2)
    nodes = np.random.default_rng(0).choice(np.unique(nouns.edges[:, 0]), 5000, replace=False)
    for dim in (5, 10):
        children, parents = _two_tables(nouns.edges, above, dim)
        ranks, precisions = [], []
        for node in nodes:
            scores, own = parents @ children[node], above[[node]].indices
            true = np.sort(scores[own])[::-1]
            scores[own] = scores[node] = -np.inf
            ahead, found = (
                (scores[scores >= true[-1], None] >= true).sum(0),
                np.arange(len(own)) + 1,
            )
            ranks += list(1 + ahead)
            precisions.append(np.mean(found / (found + ahead)))
        report(f"two flat tables d={dim}", mean_rank=np.mean(ranks), map=np.mean(precisions))


def _two_tables(edges: np.ndarray, above: sparse.csr_array, dim: int) -> list[np.ndarray]:
    """From a random start, with a softmax over negatives that a batch shares."""
    import keras

    size, rng, steps = above.shape[0], np.random.default_rng(0), 20_000
    ids = [keras.Input((count,), dtype="int32") for count in (1024, 1024 + 256)]
    tables = [
        kh.layers.ManifoldEmbedding(size, dim, manifold=kh.manifolds.Euclidean(), seed=seed)
        for seed in (0, 1)
    ]
    child, parent = tables[0](ids[0]), tables[1](ids[1])
    true = keras.ops.sum(child * parent[:, :1024], axis=-1, keepdims=True)
    model = keras.Model(ids, child @ keras.ops.swapaxes(parent[:, 1024:], 1, 2) - true)

    def loss(allowed, margins):
        return keras.ops.softplus(keras.ops.logsumexp(margins - 1e4 * (1 - allowed), axis=-1))

    def batches():
        inner = np.unique(edges[:, 1])
        while True:  # Uniform negatives are nearly all leaves, which are easy to tell from parents.
            pairs, often = (edges[rng.integers(len(edges), size=count)] for count in (1024, 64))
            negatives = np.r_[often[:, 1], rng.choice(inner, 128), rng.integers(size, size=64)]
            allowed = ~above[pairs[:, 0]][:, negatives].toarray() & (pairs[:, :1] != negatives)
            yield (pairs[None, :, 0], np.r_[pairs[:, 1], negatives][None]), allowed[None]

    rate = kh.optimizers.FitDecay(0.1, total_steps=steps)
    model.compile(kh.optimizers.LazyAdam(rate, 0.0, 0.99), loss, jit_compile=True)
    model.fit(batches(), steps_per_epoch=steps, shuffle=False, verbose=0)
    return [table.embeddings.numpy() for table in tables]


def paper(folders: Folders) -> None:
    _table(folders, "paper preset", (5, 20), preset="paper")


def from_parents(folders: Folders) -> None:
    """The preset at d=5 as the paper has it: each node is an anchor for its descendants."""
    nouns = kh.data.Hierarchy.from_file(folders.wordnet)
    turned = kh.data.Hierarchy.from_pairs((nouns.keys[b], nouns.keys[a]) for a, b in nouns.links)
    for name, trained_on in ("children", nouns), ("parents", turned):
        points = kh.train_hierarchy(
            trained_on, preset="paper", dim=5, epochs=20, verbose=False
        ).vectors.vectors
        report(
            f"paper preset d=5, anchored on {name}",
            ranking_ancestors=kh.evaluation.reconstruction(points, nouns),
            ranking_descendants=kh.evaluation.reconstruction(points, turned),
        )


def curves(folders: Folders) -> None:
    """The paper's Figure 2, scored on 2,000 nodes. The time spent scoring is left out."""
    import keras
    from matplotlib.figure import Figure

    nouns = kh.data.Hierarchy.from_file(folders.wordnet)
    sample = np.random.default_rng(0).choice(len(nouns), 2000, replace=False)
    edges = nouns.edges[np.isin(nouns.edges[:, 0], sample)]

    class Curve(keras.callbacks.Callback):
        def on_train_begin(self, logs=None):
            self.seconds, self.ranks = [], []

        def on_epoch_begin(self, epoch, logs=None):
            self.start = time.perf_counter()

        def on_epoch_end(self, epoch, logs=None):
            self.seconds.append(time.perf_counter() - self.start)
            scores = kh.evaluation.link_prediction(self.model.points(len(nouns)), nouns, edges)
            self.ranks.append(scores["mean_rank"])

    figure = Figure((10, 3.8), layout="constrained")
    by_pass, by_time = figure.subplots(1, 2, sharey=True)
    preset = {"preset": "paper", "epochs": 20}
    methods = {
        "Riemannian SGD": preset | {"optimizer": "riemannian-sgd", "batch_size": 50},
        "paper preset": preset,
        "defaults": {},
    }
    for name, settings in methods.items():
        curve = Curve()
        kh.train_hierarchy(nouns, callbacks=[curve], verbose=False, **settings)
        report(f"curve of {name}", mean_ranks=curve.ranks, seconds=sum(curve.seconds))
        by_pass.plot(range(1, len(curve.ranks) + 1), curve.ranks, marker=".", label=name)
        by_time.plot(np.cumsum(curve.seconds), curve.ranks, marker=".")
    by_pass.set(xlabel="pass", ylabel="mean rank, d=10", yscale="log", xticks=range(0, 21, 5))
    by_time.set(xlabel="seconds of training")
    by_pass.legend(frameon=False)
    figure.savefig(folders.work / "wordnet-curves.png", dpi=100)


def links(folders: Folders) -> None:
    nouns = kh.data.Hierarchy.from_file(folders.wordnet)
    for name, settings in (("untrained", {"epochs": 0}), ("defaults", {})):
        run = kh.train_hierarchy(nouns, holdout=0.05, verbose=False, **settings)
        report(f"link prediction, {name}", **run.evaluate("link-prediction"))


def small(folders: Folders) -> None:
    sources = {
        "mammals": kh.data.mammals(),
        "Google products": folders.data / "hierarchies/google_product/taxonomy.en-US.txt",
    }
    for (name, source), epochs in itertools.product(sources.items(), (0, 10)):
        run = kh.train_hierarchy(source, dim=2, epochs=epochs, verbose=False)
        central = run.vectors.by_radius()[0][0]
        is_root = bool(run.hierarchy.depths[run.hierarchy.index(central)] == 0)
        scores = run.evaluate("reconstruction")
        report(f"{name}, d=2, {epochs} passes", **scores, central=central, is_root=is_root)


def update(folders: Folders) -> None:
    """Trains without a random 1% of the nodes, all leaves, and then adds those."""
    importing = timed(importlib.import_module, "keras")[1]
    nouns, reading = timed(kh.data.Hierarchy.from_file, folders.wordnet)
    old = folders.work / "wordnet-less"
    leaves = np.flatnonzero(nouns.sizes == 1)
    rows = np.random.default_rng(0).choice(leaves, len(nouns) // 100, replace=False)
    added = [nouns.keys[row] for row in rows]
    run, full = timed(kh.train_hierarchy, nouns.without(added), old, overwrite=True, verbose=False)
    new, seconds = timed(run.update, nouns, folders.work / "wordnet-more", overwrite=True)
    report("update", added=len(added), seconds=seconds, full_run=full, ratio=seconds / full)
    whole = command("update", old, folders.wordnet, "-o", folders.work / "again", "--overwrite")
    ratio = whole["seconds"] / train("hierarchy", folders.wordnet, folders.work / "anew")["seconds"]
    report("update, the whole command", **whole, ratio=ratio, importing=importing, reading=reading)

    points, links = new.vectors.vectors, set(map(tuple, nouns.links.tolist()))
    guessed = kh.vectors.Vectors(nouns.keys, points).parents(added, 1)
    right = [
        (row, nouns.index(best[0][0])) in links for row, best in zip(rows, guessed, strict=True)
    ]
    own = kh.evaluation.link_prediction(
        points, nouns, nouns.edges[np.isin(nouns.edges[:, 0], rows)]
    )
    report("the added nodes", map=own["map"], parent_first=np.mean(right))
    report("all nodes, updated", **new.evaluate("reconstruction"))


def relatives(folders: Folders) -> None:
    """Milliseconds a query, after `update`, with the run's links and by its points alone."""
    nodes = kh.load(folders.work / "wordnet-more").vectors
    keys = nodes.keys[::400]
    for name, table in ("linked", nodes), ("bare", kh.vectors.Vectors(nodes.keys, nodes.vectors)):
        table.parents(keys[0])  # Builds the index.
        seconds = {f.__name__: timed(f, keys)[1] for f in (table.parents, table.children)}
        report(name, **{method: 1000 * total / len(keys) for method, total in seconds.items()})


if __name__ == "__main__":
    main(
        __doc__,
        speed,
        untrained,
        few,
        many,
        lorentz,
        euclidean,
        two_tables,
        paper,
        from_parents,
        curves,
        links,
        small,
        update,
        relatives,
    )
