"""Coding records: COICOP, NAICS, HWU64 and MWPD, with no labels, with some, and with corrections.

    python benchmarks/coding.py DATA [STAGE ...] --work FOLDER

The encoders' features are kept in the work folder, so that each text is encoded once. The defaults
were chosen on the stage `development`, whose queries no other stage is scored on.
"""

import csv
import dataclasses
import functools
import gzip
import json
from pathlib import Path
from typing import NamedTuple

import common
import numpy as np
from common import Folders, report
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import f1_score
from sklearn.svm import LinearSVC

import keras_hyperbolic as kh
from keras_hyperbolic.data import Hierarchy
from keras_hyperbolic.io.decoding import clean
from keras_hyperbolic.placement import asking
from keras_hyperbolic.placement.classes import LEAVES, USUAL
from keras_hyperbolic.placement.features import Features
from keras_hyperbolic.placement.placer import Placer
from keras_hyperbolic.placement.queries import text_of
from keras_hyperbolic.placement.texts import Examples, Text, main_name
from keras_hyperbolic.text.encoders import ENGLISH, MULTILINGUAL, loading

Records = list[tuple[Text, str]]
COICOP = "hierarchies/coicop/COICOP_2018_English_structure.xlsx"


class Task(NamedTuple):
    name: str
    hierarchy: Hierarchy
    encoder: str
    depth: int
    train: Records
    test: Records


@functools.cache
def features(folders: Folders, encoder: str) -> Features:
    found = Features(loading.pretrained(encoder))
    found.journal_in(folders.work / f"{Path(encoder).name}.features")
    return found


def rows(path: Path) -> list[dict[str, str]]:
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8") as file:
        found = map(json.loads, file) if ".jsonl" in path.suffixes else csv.DictReader(file)
        return [{name: clean(str(cell)) for name, cell in row.items()} for row in found]


def shuffled(records: Records) -> Records:
    return [records[i] for i in np.random.default_rng(0).permutation(len(records))]


def coicop(folders: Folders, category: bool = True, development: bool = False) -> Task:
    """500 labels, 1,000 records to develop on, and 3,493 to report on."""
    products = rows(folders.data / "records/coicop/products.csv.gz")
    records = shuffled([(Text(x["name"], x["category"] * category), x["code"]) for x in products])
    name, test = f"COICOP, name{' and category' * category}", records[1500:]
    hierarchy = Hierarchy.from_file(folders.data / COICOP)
    return Task(
        name, hierarchy, MULTILINGUAL, 4, records[:500], records[500:1500] if development else test
    )


def generated(folders: Folders) -> Records:
    found = rows(folders.data / "records/coicop/generated_examples.csv.gz")
    return [(Text(row["title"]), row["code"]) for row in found if row["title"]]


def naics(folders: Folders) -> Task:
    index = rows(folders.data / "naics2012/index.csv")
    records = shuffled([(Text(row["text"]), row["code"]) for row in index])
    tree, fifth = Hierarchy.from_file(folders.data / "naics2012/tree.csv"), len(records) // 5
    return Task("NAICS", tree, ENGLISH, LEAVES, records[fifth:], records[:fifth])


def hwu(folders: Folders) -> Task:
    def read(part: str) -> Records:
        found = rows(folders.data / f"short_texts/hwu64/{part}.csv")
        return [(Text(x["text"]), f"{x['scenario']} > {x['intent']}") for x in found if x["text"]]

    train = shuffled(read("train"))
    tree = Hierarchy.from_pairs({(key, key.partition(" > ")[0]) for _, key in train})
    names = {key: [key.rpartition(" > ")[2]] for key in tree.keys}
    return Task(
        "HWU64", dataclasses.replace(tree, names=names), ENGLISH, LEAVES, train, read("test")
    )


def mwpd(folders: Folders, train: str = "train", test: str = "test") -> Task:
    """A class's key is its path. The taxonomy is that of the labelled file."""

    def read(part: str) -> Records:
        return [
            (
                text_of(x["Name"], "; ".join(filter(None, (x["CategoryText"], x["Description"])))),
                " > ".join((x["lvl1"], x["lvl2"], x["lvl3"])),
            )
            for x in rows(folders.data / f"records/mwpd/{part}.jsonl.gz")
        ]

    tree = Hierarchy.from_file(
        folders.data / f"records/mwpd/{train}.jsonl.gz", format="levels", columns="lvl1,lvl2,lvl3"
    )
    return Task("MWPD", tree, ENGLISH, LEAVES, read(train), read(test))


def placer_of(folders: Folders, task: Task, train: Records) -> Placer:
    examples = Examples.of((text, key) for text, key in train if text.name)
    return Placer(task.hierarchy, examples, features(folders, task.encoder))


def coded(folders: Folders, task: Task, train: Records, label: str) -> list[str]:
    """Reports the scores, and returns the first answers."""
    placer, depth = placer_of(folders, task, train), USUAL if train else task.depth
    texts, keys = zip(*task.test, strict=True)
    placer.features.read(texts)
    placed = asking.place(placer, texts, 5, False, depth).placements
    firsts = [found[0].key if found else "" for found in placed]
    right, sure = np.equal(firsts, keys), np.array([x[0].probability if x else 0 for x in placed])
    top = [key in [answer.key for answer in found] for key, found in zip(keys, placed, strict=True)]
    figures = {"accuracy": right.mean(), "top_5": np.mean(top), "mean_probability": sure.mean()}
    if held_out := placer.held_out(depth):
        accepted = sure >= held_out.threshold(0.9)
        unlabelled = ~np.isin(keys, placer.examples.keys)
        figures |= {
            "held_out": held_out.right.mean(),
            "accepted": accepted.mean(),
            "accepted_right": right[accepted].mean() if accepted.any() else None,
            "in_unlabelled_classes": f"{right[unlabelled].sum()} of {unlabelled.sum()}",
        }
    report(f"{task.name}, {label}", **figures)
    return firsts


def nearest_title(folders: Folders, task: Task) -> None:
    placer = placer_of(folders, task, [])
    keys = np.array(task.hierarchy.keys)[placer.classes(task.depth)]
    titles = placer.features.read([Text(main_name(task.hierarchy, key)) for key in keys])
    texts, right = zip(*task.test, strict=True)
    cosines = placer.features.read(texts).whole_features @ titles.whole_features.T
    report(f"{task.name}, nearest title", accuracy=np.mean(keys[cosines.argmax(axis=1)] == right))


def svm(task: Task, train: Records, label: str) -> list[str]:
    """TF-IDF of words, word pairs and character 3- to 5-grams, with a linear SVM."""
    kinds = [
        TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True, dtype=np.float32),
        TfidfVectorizer(
            analyzer="char_wb", ngram_range=(3, 5), sublinear_tf=True, dtype=np.float32
        ),
    ]
    known, asked = ([text.whole for text, _ in part] for part in (train, task.test))
    model = LinearSVC(tol=0.1, dual=True, random_state=0)
    model.fit(
        sparse.hstack([kind.fit_transform(known) for kind in kinds]), [key for _, key in train]
    )
    firsts = model.predict(sparse.hstack([kind.transform(asked) for kind in kinds]))
    report(f"{task.name}, {label}, SVM", accuracy=np.mean(firsts == [key for _, key in task.test]))
    return list(firsts)


def halved(task: Task) -> Records:
    """The labels of every other class."""
    kept = set(sorted({key for _, key in task.train})[::2])
    return [record for record in task.train if record[1] in kept]


def development(folders: Folders) -> None:
    for category in (True, False):
        task = coicop(folders, category, development=True)
        coded(folders, task, [], "no labels")
        coded(folders, task, task.train, "500 labels")
        coded(folders, task, halved(task), "labels in half of the classes")
    task = naics(folders)
    coded(folders, task._replace(test=task.train[8000:10_000]), task.train[:8000], "8,000 labels")
    task = mwpd(folders, "validation", "validation")
    coded(folders, task._replace(test=task.test[2000:]), task.train[:2000], "2,000 labels")


def no_labels(folders: Folders) -> None:
    for task in (coicop(folders, False), coicop(folders), naics(folders), hwu(folders)):
        nearest_title(folders, task)
        coded(folders, task, [], "no labels")


def few_labels(folders: Folders) -> None:
    for task in (coicop(folders, False), coicop(folders), hwu(folders)):
        svm(task, task.train[:500], "500 labels")
        coded(folders, task, task.train[:500], "500 labels")
    task = coicop(folders)
    coded(folders, task, halved(task), "labels in half of the classes")


def generated_examples(folders: Folders) -> None:
    for category in (False, True):
        coded(folders, coicop(folders, category), generated(folders), "generated examples")


def naics_labels(folders: Folders) -> None:
    coded(folders, task := naics(folders), task.train, "all labels")


def challenge_score(task: Task, firsts: list[str]) -> float:
    """MWPD's own: the mean over the three levels of the F1 that is weighted by class size."""
    right, found = (
        np.array([(key or " >  > ").split(" > ") for key in keys])
        for keys in ([key for _, key in task.test], firsts)
    )
    return 100 * np.mean([f1_score(right[:, i], found[:, i], average="weighted") for i in range(3)])


def mwpd_labels(folders: Folders) -> None:
    task = mwpd(folders)
    report("MWPD", score=challenge_score(task, coded(folders, task, task.train, "all labels")))


def mwpd_svm(folders: Folders) -> None:
    task = mwpd(folders)
    report("MWPD, SVM", score=challenge_score(task, svm(task, task.train, "all labels")))


def corrections(folders: Folders) -> None:
    """The whole commands, with no cached features: 1,500 labels, and then 50 corrections."""
    task, work = coicop(folders), folders.work

    def written(name: str, records: Records) -> Path:
        with (work / name).open("w", newline="", encoding="utf-8") as file:
            lines = ((*text, key) for text, key in records)
            csv.writer(file).writerows([("name", "category", "code"), *lines])
        return work / name

    labels = written("labels.csv", task.train + coicop(folders, development=True).test)
    flags = "--encoder", task.encoder, "--examples", labels
    training = common.train("hierarchy", folders.data / COICOP, work / "coicop", *flags)

    def right(run: str, records: Records) -> np.ndarray:
        placed = kh.load(work / run).place([text for text, _ in records], 1)
        return np.equal([found[0].key for found in placed], [key for _, key in records])

    wrong = [task.test[row] for row in np.flatnonzero(~right("coicop", task.test[:500]))[:50]]
    flags = "--examples", written("corrections.csv", wrong), "-o", work / "corrected", "--overwrite"
    update = common.command("update", work / "coicop", *flags)
    report(
        "COICOP, 50 corrections",
        training=training["seconds"],
        update=update["seconds"],
        ratio=update["seconds"] / training["seconds"],
        corrected=right("corrected", wrong).mean(),
        others_before=right("coicop", task.test[500:1500]).mean(),
        others_after=right("corrected", task.test[500:1500]).mean(),
    )


if __name__ == "__main__":
    stages = (no_labels, few_labels, generated_examples, naics_labels, mwpd_labels, mwpd_svm)
    common.main(__doc__, development, *stages, corrections)
