"""Heads on frozen features, beside linear ones. Each picks its rate or penalty on validation."""

import functools
from collections.abc import Callable

import keras
import label_trees
import numpy as np
from common import Folders, main, report
from sklearn.linear_model import LogisticRegression

import keras_hyperbolic as kh

BATCH, STEPS = 256, 600
Head = Callable[[label_trees.Task], list[keras.Layer]]


def dense(task: label_trees.Task, units: int | None = None) -> list[keras.Layer]:
    return [keras.layers.Dense(n) for n in (units, len(task.classes)) if n]


def flat(task: label_trees.Task) -> list[keras.Layer]:
    return [kh.layers.PoincareReparam(128), kh.layers.PoincareClassifier(len(task.classes))]


def tree(
    task: label_trees.Task, units: int = 256, titled: bool = False, **more
) -> list[keras.Layer]:
    titles = task.titles if titled else None
    return [
        kh.layers.HierarchyClassifier(task.tree, task.classes, units=units, titles=titles, **more)
    ]


class Trainer:
    """One compiled model, started anew for each seed and rate, as compiling takes long."""

    def __init__(self, task: label_trees.Task, head: Head) -> None:
        self.task, self.head = task, head
        self.model = self._fresh(0)
        loss = keras.losses.SparseCategoricalCrossentropy(from_logits=True)
        self.model.compile(keras.optimizers.Adam(), loss, jit_compile=True)
        self.model.optimizer.build(self.model.trainable_variables)

    def _fresh(self, seed: int) -> keras.Model:
        keras.utils.set_random_seed(seed)
        inputs = keras.Input(self.task.train[0].shape[1:])
        return keras.Sequential([inputs, keras.layers.Dropout(0.1), *self.head(self.task)])

    def scores(self, rate: float, seed: int) -> np.ndarray:
        """Trains at a rate that falls linearly to zero."""
        model, (x, y), rng = self.model, self.task.train, np.random.default_rng(seed)
        model.set_weights(self._fresh(seed).get_weights())
        model.optimizer.set_weights([np.zeros(v.shape) for v in model.optimizer.variables])
        steps = min(STEPS, 30 * len(x) // BATCH)
        order = np.concatenate([rng.permutation(len(x)) for _ in range(31)])
        for step, rows in enumerate(order[: steps * BATCH].reshape(steps, BATCH)):
            model.optimizer.learning_rate = rate * (1 - step / steps)
            model.train_on_batch(x[rows], y[rows])
        return _scores(self.task, lambda x: model(x).numpy())


def _scores(task: label_trees.Task, logits_of: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
    """Accuracy and tree error, on validation and on test."""
    rows = []
    for x, y in (task.validation, task.test):
        logits = logits_of(x)
        links = kh.metrics.TreeDistance(task.tree, task.classes)(y, logits)
        rows.append((np.mean(logits.argmax(axis=1) == y), float(links) / 2))
    return np.array(rows)


def _best(start: float, scores: Callable[[float], np.ndarray]) -> float:
    """Goes up or down by threes while the tree error on validation falls."""
    for factor in (3, 1 / 3):
        while scores(moved := float(f"{start * factor:.1g}"))[0, 1] < scores(start)[0, 1]:
            start = moved
    return start


def _logistic(name: str, task: label_trees.Task) -> None:
    @functools.cache
    def scores(c: float) -> np.ndarray:
        model = LogisticRegression(C=c, tol=1e-5, max_iter=60).fit(*task.train)

        def logits_of(x: np.ndarray) -> np.ndarray:
            logits = np.full((len(x), len(task.classes)), -1e9)  # A class may have no example.
            logits[:, model.classes_] = model.decision_function(x)
            return logits

        return _scores(task, logits_of)

    accuracy, error = scores(c := _best(100, scores))[1]
    report(f"{name}: logistic regression", C=c, accuracy=accuracy, tree_error=error)


def _compare(name: str, task: label_trees.Task, heads: dict[str, Head]) -> None:
    if heads.get("Dense") is dense:
        _logistic(name, task)
    for label, head in heads.items():
        scores = functools.cache(Trainer(task, head).scores)
        rate = _best(0.01, functools.partial(scores, seed=0))
        accuracy, error = np.array([scores(rate, seed=seed)[1] for seed in range(3)]).T
        report(
            f"{name}: {label}",
            rate=rate,
            accuracy=[accuracy.mean(), accuracy.std()],
            tree_error=[error.mean(), error.std()],
        )


def naics(folders: Folders) -> None:
    task = label_trees.task(folders, label_trees.naics, "minilm")
    _compare("NAICS", task, {"Dense": dense, "tree": tree})


def newsgroups(folders: Folders) -> None:
    task = label_trees.task(folders, label_trees.newsgroups, "tf-idf")
    _compare("20 Newsgroups, TF-IDF", task, {"Dense": dense, "flat": flat, "tree": tree})


def few(folders: Folders) -> None:
    task = label_trees.task(folders, label_trees.naics, "minilm", examples=2000)
    titled = functools.partial(tree, titled=True)
    _compare("NAICS, 2,000 examples", task, {"Dense": dense, "tree": tree, "titles": titled})


def narrow(folders: Folders) -> None:
    heads = {"Dense": functools.partial(dense, units=16), "tree": functools.partial(tree, units=16)}
    _compare("NAICS, d=16", label_trees.task(folders, label_trees.naics, "minilm"), heads)


def sphere(folders: Folders) -> None:
    head = functools.partial(tree, manifold=kh.manifolds.Sphere())
    _compare("NAICS", label_trees.task(folders, label_trees.naics, "minilm"), {"sphere": head})


def products(folders: Folders) -> None:
    task = label_trees.task(folders, label_trees.products, "minilm")
    _compare("Shopify's products", task, {"Dense": dense, "tree": tree})


def tf_idf(folders: Folders) -> None:
    task = label_trees.task(folders, label_trees.naics, "tf-idf")
    _compare("NAICS, TF-IDF", task, {"Dense": dense, "tree": tree})


if __name__ == "__main__":
    main(__doc__, naics, newsgroups, few, narrow, sphere, products, tf_idf)
