"""Several labels in a tree, on C-HMCNN's data sets and body (Giunchiglia and Lukasiewicz 2020).

The score is the area under the micro-averaged precision-recall curve. Each head picks its learning
rate and its number of epochs on validation, and is then trained on both parts with three seeds.
"""

import gzip
from collections.abc import Callable
from pathlib import Path

import keras
import numpy as np
from common import Folders, main, report
from sklearn.metrics import average_precision_score

import keras_hyperbolic as kh

Part = tuple[np.ndarray, np.ndarray]
Head = Callable[[kh.data.Hierarchy, int], keras.Layer]
HEADS: dict[str, Head] = {
    "Dense": lambda tree, width: keras.layers.Dense(len(tree)),
    "tree": lambda tree, width: kh.layers.HierarchyClassifier(tree, units=width, multi_label=True),
}
BATCH, ROUND, PATIENCE = 64, 5, 3


def read(path: Path) -> tuple[kh.data.Hierarchy, Part]:
    """An ARFF file whose last attribute lists the tree's paths, and a row's labels by `@`."""
    lines = gzip.decompress(path.read_bytes()).decode().splitlines()
    paths = next(line for line in lines if "hierarchical" in line).split()[-1].split(",")
    tree = kh.data.Hierarchy.from_pairs((key, key.rpartition("/")[0] or None) for key in paths)
    rows = [line.split(",") for line in lines if line.strip() and line[0] not in "@%"]
    x = np.array([[cell.replace("?", "nan") for cell in row[:-1]] for row in rows], "float32")
    y = np.zeros((len(rows), len(tree)), "float32")
    for marks, row in zip(y, rows, strict=True):
        for steps in (label.split("/") for label in row[-1].strip().split("@")):
            marks[[tree.index("/".join(steps[: n + 1])) for n in range(len(steps))]] = 1
    return tree, (x, y)


class Trainer:
    """One compiled model, started anew for each seed and rate, as compiling takes long."""

    def __init__(self, tree: kh.data.Hierarchy, features: int, width: int, head: Head) -> None:
        def fresh() -> keras.Model:
            layers = [keras.Input((features,))]
            for _ in range(2):
                layers += [keras.layers.Dense(width, "relu"), keras.layers.Dropout(0.7)]
            return keras.Sequential([*layers, head(tree, width)])

        self.fresh, self.model = fresh, fresh()
        loss = keras.losses.BinaryCrossentropy(from_logits=True)
        self.model.compile(keras.optimizers.Adam(), loss, jit_compile=True)
        self.model.optimizer.build(self.model.trainable_variables)

    def scores(self, train: Part, held: Part, rate: float, seed: int):
        """Yields the score on `held` after every few epochs."""
        keras.utils.set_random_seed(seed)
        model, rng = self.model, np.random.default_rng(seed)
        model.set_weights(self.fresh().get_weights())
        model.optimizer.set_weights([np.zeros(v.shape) for v in model.optimizer.variables])
        model.optimizer.learning_rate = rate
        mean, spread = np.nanmean(train[0], 0), np.nanstd(train[0], 0) + 1e-6
        x, held_x = (np.nan_to_num((part[0] - mean) / spread) for part in (train, held))
        while True:
            order = np.concatenate([rng.permutation(len(x)) for _ in range(ROUND)])
            for rows in order[: len(order) // BATCH * BATCH].reshape(-1, BATCH):
                model.train_on_batch(x[rows], train[1][rows])
            yield average_precision_score(held[1], model.predict_on_batch(held_x), average="micro")

    def best(self, train: Part, valid: Part, rate: float) -> tuple[float, int, float]:
        found = []
        for score in self.scores(train, valid, rate, 0):
            found.append(score)
            if len(found) - np.argmax(found) > PATIENCE or len(found) == 30:
                break
        return max(found), int(np.argmax(found)) + 1, rate


def compare(name: str, tree: kh.data.Hierarchy, parts: list[Part], width: int = 500) -> None:
    train, valid, test = parts
    both = tuple(map(np.concatenate, zip(train, valid, strict=True)))
    for label, head in HEADS.items():
        trainer = Trainer(tree, train[0].shape[1], width, head)
        validation, rounds, rate = max(trainer.best(train, valid, rate) for rate in (1e-3, 3e-3))
        runs = (trainer.scores(both, test, rate, seed) for seed in range(3))
        found = [[next(run) for _ in range(rounds)][-1] for run in runs]
        chosen = {"rate": rate, "epochs": rounds * ROUND, "validation": validation}
        report(f"{name}: {label}", **chosen, test=[np.mean(found), np.std(found)])


def _yeast(folders: Folders, name: str) -> None:
    files = (f"multilabel/{name}_FUN.{part}.arff.gz" for part in ("train", "valid", "test"))
    trees, parts = zip(*(read(folders.data / file) for file in files), strict=True)
    compare(name, trees[0], list(parts))


def cellcycle(folders: Folders) -> None:
    _yeast(folders, "cellcycle")


def eisen(folders: Folders) -> None:
    _yeast(folders, "eisen")


def imclef(folders: Folders) -> None:
    """It has no validation part, so a tenth of the training part is one."""
    files = (folders.data / f"multilabel/ImCLEF07A_{part}.arff.gz" for part in ("Train", "Test"))
    (tree, (x, y)), (_, test) = map(read, files)
    held = np.random.default_rng(0).permutation(len(x)) < len(x) // 10
    compare("ImCLEF07A", tree, [(x[~held], y[~held]), (x[held], y[held]), test])


if __name__ == "__main__":
    main(__doc__, cellcycle, eisen, imclef)
