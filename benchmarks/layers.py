"""The layers in models of one's own: a wide head, retrieval and link prediction."""

import functools
import itertools
import time
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from common import Folders, main, report

# isort: split
import keras
from keras import ops
from sklearn.metrics import f1_score, precision_recall_curve, roc_auc_score

import keras_hyperbolic as kh
from keras_hyperbolic.layers.row_embedding import RowEmbedding

SEEDS = (0, 1, 2)
ROUNDS = 10
Trainer = Callable[[float, float, bool], Iterator[Any]]
"""Takes a rate, a setting and whether this is a final run, and yields a result after each round."""
Score = Callable[[Any], float]


def wide(folders: Folders) -> None:
    """A step of 256 examples and 5,000 classes. The heads take turns, so they share any noise."""
    rng = np.random.default_rng(0)
    for width, dim in ((16, 16), (64, 64), (128, 128), (384, 64)):
        x, y = rng.normal(size=(256, width)).astype("float32"), rng.integers(5000, size=256)
        features = keras.Input((width,))
        logits = {"dense": keras.layers.Dense(5000)(features)}
        for form in ("ball", "polar"):
            point = kh.layers.PoincareReparam(dim, coordinates=form)(features)
            logits[form] = kh.layers.PoincareClassifier(5000, coordinates=form)(point)
        models = {name: keras.Model(features, output) for name, output in logits.items()}
        times: dict[str, list[float]] = {name: [] for name in models}
        for model in models.values():
            model.compile("adam", keras.losses.SparseCategoricalCrossentropy(from_logits=True))
        for _, (name, model) in itertools.product(range(15), models.items()):
            start = time.perf_counter()
            model.train_on_batch(x, y)
            times[name].append(1000 * (time.perf_counter() - start))
        ms = {name: np.median(found) for name, found in times.items()}
        ratios = {f"{form}_ratio": ms[form] / ms["dense"] for form in ("ball", "polar")}
        report(f"{width} features, d={dim}", **ms, **ratios)


def _compare(
    name: str, start: tuple[float, float], train: Trainer, valid: Score, test: Score
) -> None:
    """Moves the rate and the setting by factors while validation improves; tests three seeds."""

    @functools.cache
    def tried(rate: float, setting: float) -> tuple[float, int]:
        keras.utils.set_random_seed(SEEDS[0])
        results = itertools.islice(train(rate, setting, False), ROUNDS)
        return max((valid(result), rounds) for rounds, result in enumerate(results, 1))

    def around(rate: float, setting: float) -> list[tuple[float, float]]:
        moves = ((1, 1), (2, 1), (1 / 2, 1), (1, 2**0.5), (1, 2**-0.5))
        return [(rate * a, float(f"{setting * b:.2g}")) for a, b in moves]

    chosen = start
    while (best := max(around(*chosen), key=lambda pair: tried(*pair))) != chosen:
        chosen = best
    scores, (validation, rounds) = [], tried(*chosen)
    for seed in SEEDS:
        keras.utils.set_random_seed(seed)
        scores.append(test(next(itertools.islice(train(*chosen, True), rounds - 1, None))))
    found = {"chosen": chosen, "rounds": rounds, "valid": validation}
    report(name, test=np.mean(scores), spread=np.std(scores), **found)


class Recommender(keras.Model):
    """Users -> a logit for each film: a score of their two rows, and the film's bias."""

    def __init__(self, kind: str, liked: np.ndarray, setting: float) -> None:
        """`setting` is the temperature, or for the dot product the factor of an L2 penalty."""
        super().__init__()
        self.kind, self.setting = kind, setting
        table = {
            "ball": functools.partial(kh.layers.PoincareEmbedding, initial_norm=0.5),
            "cosine": kh.layers.SphereEmbedding,
            "dot": functools.partial(
                RowEmbedding, embeddings_regularizer=keras.regularizers.L2(setting)
            ),
        }[kind]
        self.users, self.films = (table(size, 16) for size in liked.shape)
        self.distance = kh.layers.PoincareDistance(all_pairs=True)
        start = keras.initializers.Constant(np.log(liked.sum(axis=0) + 0.1))
        self.bias = self.add_weight(liked.shape[1:], start)
        self.users.build()
        self.films.build()
        self.built = True

    def call(self, users):
        u, v = self.users(users), self.films(ops.arange(self.films.input_dim))
        scores = -self.distance([u, v]) if self.kind == "ball" else u @ ops.transpose(v)
        return self.bias + (scores if self.kind == "dot" else scores / self.setting)


def movielens(folders: Folders) -> None:
    """Ratings of 4 and more: a random fifth is the test set, and a tenth of the rest validates."""
    ratings = np.loadtxt(folders.data / "movielens_small/ratings.csv", delimiter=",", skiprows=1)
    users, films = (np.unique(x, return_inverse=True)[1] for x in ratings[ratings[:, 2] >= 4, :2].T)
    train, valid, test = parts = np.zeros((3, users.max() + 1, films.max() + 1), "float32")
    parts[np.random.default_rng(0).choice(3, len(users), p=[0.72, 0.08, 0.2]), users, films] = 1

    def recall(seen: np.ndarray, held_out: np.ndarray, scores: np.ndarray) -> float:
        return float(kh.metrics.RecallAtK(20)(held_out, np.where(seen, -np.inf, scores)))

    def fitted(kind: str, rate: float, setting: float, final: bool) -> Iterator[np.ndarray]:
        """All scores after each round of 5 epochs, with a softmax over all films."""
        liked = train + valid if final else train
        model, everyone = Recommender(kind, liked, setting), np.arange(len(liked))
        model.compile(
            kh.optimizers.RiemannianAdam(rate),
            lambda y, logits: -ops.sum(y * ops.log_softmax(logits), axis=-1),
            jit_compile=True,
        )
        while True:
            for _ in range(5):
                for batch in np.array_split(np.random.permutation(everyone), 3):
                    model.train_on_batch(batch, liked[batch])
            yield np.asarray(model(everyone))

    scores = functools.partial(recall, train, valid), functools.partial(recall, train + valid, test)
    report("MovieLens, popularity", test=scores[1]((train + valid).sum(axis=0)))
    for kind, start in {"ball": (0.1, 0.4), "cosine": (0.3, 0.25), "dot": (0.05, 0.005)}.items():
        _compare(f"MovieLens, {kind}", start, functools.partial(fitted, kind), *scores)


def _airport(folders: Folders) -> None:
    """Trains on 85% of the edges, and tests 10% against as many pairs that are no edge."""
    rng = np.random.default_rng(0)
    edges = np.loadtxt(folders.data / "hierarchies/airport/airport.edges.csv", int, delimiter=",")
    edges, size = rng.permutation(np.sort(edges[edges[:, 0] != edges[:, 1]])), edges.max() + 1
    train, _, test = np.split(edges, [int(0.85 * len(edges)), int(0.9 * len(edges))])
    linked = np.eye(size, dtype=bool)
    linked[tuple(edges.T)] = True
    strangers = np.sort(rng.integers(size, size=(len(edges), 2)))
    strangers = strangers[~linked[tuple(strangers.T)]]
    pairs = [*train.astype(str).tolist(), *((str(node), None) for node in range(size))]
    graph = kh.data.Hierarchy.from_pairs(pairs, undirected=True)
    a, b = np.r_[test, strangers[-len(test) :]].T.astype(str).tolist()
    for geometry in ("poincare", "euclidean"):
        scores = []
        for seed in SEEDS:
            run = kh.train_hierarchy(graph, dim=16, geometry=geometry, seed=seed, verbose=False)
            scores.append(roc_auc_score(np.arange(len(a)) < len(test), -run.vectors.distance(a, b)))
        report(f"Airport, {geometry}", test=np.mean(scores), spread=np.std(scores))


def _wordnet(folders: Folders) -> None:
    """Ganea et al.'s split with 0% of the closure. The threshold is the validation set's best."""

    def read(part: str) -> np.ndarray:
        path = folders.data / f"hierarchies/wordnet_cones/noun_closure.tsv.{part}.gz"
        return np.loadtxt(path, str)[:, ::-1]

    nouns = kh.data.Hierarchy.from_pairs(read("train_0percent").tolist(), closure=False)
    sets = {part: (read(part), read(f"{part}_neg")) for part in ("valid", "test")}

    def scored(nodes: kh.vectors.Vectors, part: str) -> tuple[np.ndarray, np.ndarray]:
        pairs = np.vstack(sets[part])
        scores = nodes.is_a(*pairs.T.tolist(), score="detour")
        return np.arange(len(pairs)) < len(sets[part][0]), scores

    def f1s(epochs: int, seed: int) -> tuple[float, float]:
        settings = {"dim": 10, "closure": False, "epochs": epochs, "seed": seed}
        nodes = kh.train_hierarchy(nouns, verbose=False, **settings).vectors
        precision, recall, thresholds = precision_recall_curve(*scored(nodes, "valid"))
        f1 = (2 * precision * recall / (precision + recall + 1e-12))[:-1]
        true, scores = scored(nodes, "test")
        return f1.max(), f1_score(true, scores >= thresholds[f1.argmax()])

    first = {epochs: f1s(epochs, SEEDS[0]) for epochs in (0, 10)}
    epochs = max(first, key=lambda epochs: first[epochs][0])
    test = [first[epochs][1], *(f1s(epochs, seed)[1] for seed in SEEDS[1:])]
    report("WordNet", test=np.mean(test), spread=np.std(test), epochs=epochs, first_seed=first)


def links(folders: Folders) -> None:
    _wordnet(folders)
    _airport(folders)


if __name__ == "__main__":
    main(__doc__, wide, movielens, links)
