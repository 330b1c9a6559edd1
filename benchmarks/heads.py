"""Heads on frozen features, beside linear ones. Each picks its learning rate on validation."""

import functools
import json
from collections.abc import Callable

import keras
import label_trees
import numpy as np
from common import Folders, main, report
from keras import ops
from label_trees import Task
from scipy import optimize, special
from sklearn.metrics import roc_auc_score

import keras_hyperbolic as kh
from keras_hyperbolic.data.label_tree import LabelTree

BATCH, STEPS = 256, 600
Head = Callable[[Task], keras.Layer]


class SharedRows(keras.Layer):
    """A linear head whose class is the sum of its own row and its ancestors', with dropout."""

    def __init__(self, task: Task) -> None:
        super().__init__()
        tree = LabelTree.of(task.tree, task.classes)
        self.lines, self.size = tree.lines[0], len(tree.keys)
        start = keras.initializers.RandomNormal(0, 0.01)
        self.rows = self.add_weight((self.size, task.train[0].shape[1] + 1), start)
        self.dropout = keras.layers.Dropout(0.2, (self.size, 1))

    def call(self, x, training=False):
        rows = ops.pad(self.dropout(self.rows * 1, training=training), [(0, 1), (0, 0)])
        classes = sum(ops.take(rows, column.copy(), axis=0) for column in self.lines.T)
        return ops.matmul(x, ops.transpose(classes[:, :-1])) + classes[:, -1]


def dense(task: Task) -> keras.Layer:
    return keras.layers.Dense(len(task.classes))


def tree(task: Task, titled: bool = False, units: int = 256) -> keras.Layer:
    titles = task.titles if titled else None
    return kh.layers.HierarchyClassifier(task.tree, task.classes, units=units, titles=titles)


class Trainer:
    """One compiled model, started anew for each task, seed and rate, as compiling takes long."""

    def __init__(self, task: Task, head: Head, loss: keras.Loss | None = None) -> None:
        inputs = task.train[0].shape[1:]
        self.fresh = lambda: keras.Sequential(
            [keras.Input(inputs), keras.layers.Dropout(0.1), head(task)]
        )
        self.model = self.fresh()
        loss = loss or keras.losses.SparseCategoricalCrossentropy(from_logits=True)
        self.model.compile(keras.optimizers.Adam(), loss, jit_compile=True)
        self.model.optimizer.build(self.model.trainable_variables)

    def train(self, task: Task, rate: float, seed: int) -> keras.Model:
        """Trains at a rate that falls linearly to zero."""
        keras.utils.set_random_seed(seed)
        model, (x, y), rng = self.model, task.train, np.random.default_rng(seed)
        model.set_weights(self.fresh().get_weights())
        model.optimizer.set_weights([np.zeros(v.shape) for v in model.optimizer.variables])
        steps = min(STEPS, 30 * len(x) // BATCH)
        order = np.concatenate([rng.permutation(len(x)) for _ in range(31)])
        for step, rows in enumerate(order[: steps * BATCH].reshape(steps, BATCH)):
            model.optimizer.learning_rate = rate * (1 - step / steps)
            model.train_on_batch(x[rows], y[rows])
        return model


def _decoded(task: Task, model: keras.Model) -> np.ndarray:
    """Accuracy and tree error after `TreeDecoder`, on validation and on test."""
    parts = [(model(x).numpy(), y) for x, y in (task.validation, task.test)]

    def surprise(temperature: float) -> float:
        logits, y = parts[0]
        return -special.log_softmax(logits / temperature, axis=1)[np.arange(len(y)), y].mean()

    temperature = optimize.minimize_scalar(surprise, bounds=(0.2, 5), options={"xatol": 0.02}).x
    decoder = kh.layers.TreeDecoder(
        task.tree, task.classes, from_logits=True, temperature=temperature
    )
    rows = []
    for logits, y in parts:
        found = decoder(logits)
        links = kh.metrics.TreeDistance(task.tree, task.classes)(y, found)
        rows.append((np.mean(found.numpy() == y), float(links) / 2))
    return np.array(rows)


def _best(start: float, error: Callable[[float], float]) -> float:
    """Goes up or down by threes while the error on validation falls."""
    for factor in (3, 1 / 3):
        while error(moved := float(f"{start * factor:.1g}")) < error(start):
            start = moved
    return start


def _report(name: str, trainer: Trainer, task: Task, start: float) -> None:
    scores = functools.cache(lambda rate, seed: _decoded(task, trainer.train(task, rate, seed)))
    rate = _best(start, lambda rate: scores(rate, 0)[0, 1])
    accuracy, error = np.array([scores(rate, seed)[1] for seed in range(3)]).T
    figures = {"accuracy": [accuracy.mean(), accuracy.std()], "error": [error.mean(), error.std()]}
    report(name, rate=rate, **figures)


def _compare(folders: Folders, read: Callable) -> None:
    task = label_trees.task(folders, read)
    for label, head in {"Dense": dense, "shared rows": SharedRows, "tree": tree}.items():
        trainer, linear = Trainer(task, head), head is not tree
        _report(f"{read.__name__}, unit: {label}", trainer, task, 0.1 if linear else 0.03)
        standard = label_trees.standardized(task)
        _report(
            f"{read.__name__}, standardized: {label}", trainer, standard, 0.003 if linear else 0.03
        )


def naics(folders: Folders) -> None:
    _compare(folders, label_trees.naics)


def products(folders: Folders) -> None:
    _compare(folders, label_trees.products)


def mwpd(folders: Folders) -> None:
    _compare(folders, label_trees.mwpd)


def clinc(folders: Folders) -> None:
    _compare(folders, label_trees.clinc)


def hwu(folders: Folders) -> None:
    _compare(folders, label_trees.hwu)


def few(folders: Folders) -> None:
    task = label_trees.task(folders, label_trees.naics, examples=2000)
    heads = {"Dense": dense, "tree": tree, "titles": functools.partial(tree, titled=True)}
    for label, head in heads.items():
        _report(f"naics, 2,000 examples: {label}", Trainer(task, head), task, 0.03)


def body(folders: Folders) -> None:
    """After a hidden layer that is trained too, with Keras's default Adam and early stopping."""
    for read in (label_trees.hwu, label_trees.naics):
        task = label_trees.task(folders, read, examples=2048)
        for label, head in {"Dense": dense, "tree": functools.partial(tree, units=64)}.items():
            found = []
            for seed in range(3):
                keras.utils.set_random_seed(seed)
                model = keras.Sequential([keras.layers.Dense(64, "relu"), head(task)])
                loss = keras.losses.SparseCategoricalCrossentropy(from_logits=True)
                model.compile("adam", loss, jit_compile=True, steps_per_execution=64)
                stop = keras.callbacks.EarlyStopping(patience=5, restore_best_weights=True)
                options = {"validation_data": task.validation, "callbacks": [stop], "verbose": 0}
                model.fit(*task.train, epochs=200, **options)
                found.append(_decoded(task, model)[1])
            accuracy, error = np.mean(found, axis=0)
            report(f"{read.__name__}, after a layer: {label}", accuracy=accuracy, error=error)


def out_of_scope(folders: Folders) -> None:
    """CLINC150's accuracy, and how well the best score tells the requests that fit no intent."""
    task = label_trees.task(folders, label_trees.clinc)
    requests = json.loads((folders.data / "short_texts/clinc150/data_full.json").read_text("utf-8"))
    others = label_trees.minilm([text for text, _ in requests["oos_test"]])
    sphere = Trainer(
        task,
        lambda task: kh.layers.SphereClassifier(len(task.classes)),
        kh.losses.AngularMarginLoss(),
    )
    for label, trainer in {"Dense": Trainer(task, dense), "sphere": sphere}.items():

        @functools.cache
        def scores(rate: float, seed: int, trainer: Trainer = trainer) -> list[float]:
            model = trainer.train(task, rate, seed)
            right = [np.mean(model(x).numpy().argmax(1) == y) for x, y in task[1:3]]
            logits = model(np.vstack([task.test[0], others])).numpy()
            inside = np.arange(len(logits)) < len(task.test[0])
            bests = logits.max(1), special.softmax(logits, axis=1).max(1)
            return right + [roc_auc_score(inside, best) for best in bests]

        rate = _best(0.03, lambda rate, scores=scores: -scores(rate, 0)[0])
        _, accuracy, by_score, by_share = np.mean([scores(rate, seed) for seed in range(3)], axis=0)
        report(
            f"CLINC150: {label}", rate=rate, accuracy=accuracy, auc=by_score, softmax_auc=by_share
        )


if __name__ == "__main__":
    main(__doc__, naics, products, mwpd, clinc, hwu, few, body, out_of_scope)
