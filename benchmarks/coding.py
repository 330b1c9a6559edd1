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
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import common
import numpy as np
import openpyxl
from common import Folders, report, timed
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import f1_score
from sklearn.svm import LinearSVC

import keras_hyperbolic as kh
from keras_hyperbolic.data import Hierarchy
from keras_hyperbolic.io.decoding import clean
from keras_hyperbolic.placement import asking, queries, review, sheet
from keras_hyperbolic.placement.classes import LEAVES, USUAL
from keras_hyperbolic.placement.examples import read_examples
from keras_hyperbolic.placement.features import Features
from keras_hyperbolic.placement.placer import Placer
from keras_hyperbolic.placement.precision import Case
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
    return scored(task, placer_of(folders, task, train), label)


def scored(task: Task, placer: Placer, label: str) -> list[str]:
    """Reports the scores, and returns the first answers."""
    depth = USUAL if placer.examples else task.depth
    texts, keys = zip(*task.test, strict=True)
    ranking = placer.rank(texts, 5, False, depth)
    placed = asking.placements(placer, ranking)
    firsts = [found[0].key if found else "" for found in placed]
    right, sure = np.equal(firsts, keys), np.array([x[0].probability if x else 0 for x in placed])
    top = [key in [answer.key for answer in found] for key, found in zip(keys, placed, strict=True)]
    figures = {"accuracy": right.mean(), "top_5": np.mean(top), "mean_probability": sure.mean()}
    if held_out := placer.held_out(depth):
        accepted = sure >= held_out.threshold(0.9, ranking.records)
        unlabelled = ~np.isin(keys, placer.examples.keys)
        figures |= {
            "held_out": held_out.right[held_out.cases == Case.NEW].mean(),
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


def unfair_labels(folders: Folders) -> None:
    """Labels from half of the classes, and labels that each have three near copies."""
    for task in (coicop(folders), hwu(folders)):
        task = task._replace(train=task.train[:500])
        coded(folders, task, halved(task), "labels in half of the classes")
        coded(folders, task, few := task.train[:300], "300 labels")
        copies = [
            (text._replace(name=name), key)
            for number, (text, key) in enumerate(few)
            for name in (f"{text.name} please", f"{text.name} #2", f"{text.name.upper()} {number}")
        ]
        coded(folders, task, few + copies, "300 labels and their near copies")


def reviews(folders: Folders) -> None:
    """Three sheets of 200, with the true labels typed in, against as many random labels."""
    for task, size in ((coicop(folders), 2500), (hwu(folders), 5000)):
        records = [*task.train, *task.test] if task.name.startswith("COICOP") else task.train
        task = task._replace(test=records[size:]) if records is not task.train else task
        truth, path = dict(records[:size]), folders.work / "sheet.xlsx"
        for seed in range(2):
            placer = placer_of(folders, task, [])
            for _ in range(3):
                path.unlink(missing_ok=True)
                pool, depth = queries.read(list(truth)), USUAL if placer.examples else task.depth
                review.write(placer, pool, path, 200, depth, seed)
                book = openpyxl.load_workbook(path)
                columns = {column[0].value: column[1:] for column in book.active.columns}
                for cell, record in zip(columns["label"], columns[sheet.RECORD], strict=True):
                    cell.value = truth[sheet.Record.of(record.value).text]
                book.save(path)
                examples = placer.examples.with_labels(read_examples(path, task.hierarchy))
                placer = Placer(task.hierarchy, examples, placer.features)
            scored(task, placer, f"three reviews, seed {seed}")
            drawn = np.random.default_rng(seed).permutation(size)[:600]
            coded(folders, task, [records[row] for row in drawn], f"600 at random, seed {seed}")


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


def speed(folders: Folders) -> None:
    """`place` as a command, into 3,000 of Google's categories with ten made-up synonyms each."""
    whole = Hierarchy.from_file(folders.data / "hierarchies/google_product/taxonomy.en-US.txt")
    names = [
        whole.names[key][0] for key, size in zip(whole.keys, whole.sizes, strict=True) if size == 1
    ][:3000]
    words = ("new", "used", "small", "large", "red", "cheap", "spare", "home", "best", "old")
    run, records = folders.work / "speed", folders.work / "records.txt"
    synonyms = {str(i): [x, *(f"{word} {x}" for word in words)] for i, x in enumerate(names)}
    tree = Hierarchy.from_pairs((key, f"group {int(key) // 30}") for key in synonyms)
    if not run.exists():
        tree = dataclasses.replace(tree, names=synonyms)
        kh.train_hierarchy(tree, run, encoder=ENGLISH, epochs=0, verbose=False)
    texts = [text.name for text, _ in naics(folders).test]
    records.write_text("\n".join(texts[:10]))
    line = "place", run, records, "--leaves", "-o", folders.work / "placed.csv"
    importing = [sys.executable, "-c", "import tensorflow"]
    ten, baseline = np.median(
        [(common.command(*line)["seconds"], timed(subprocess.run, importing)[1]) for _ in range(3)],
        0,
    )
    report("ten records", seconds=ten, import_tensorflow=baseline, ratio=ten / baseline)
    loaded, encoder = kh.load(run), loading.pretrained(ENGLISH)
    jobs = (lambda x: loaded.place_to_file(x, line[-1], leaves=True)), encoder.encode
    rounds = [[timed(job, texts[:3000])[1] for job in jobs] for _ in range(4)]
    report("3,000 records, while graphs are traced", speed=rounds[0][1] / rounds[0][0])
    placing, encoding = np.median(rounds[1:], 0)
    report("3,000 records", seconds=placing, encoder_alone=encoding, speed=encoding / placing)


if __name__ == "__main__":
    stages = (no_labels, few_labels, generated_examples, naics_labels, mwpd_labels, mwpd_svm)
    common.main(__doc__, development, *stages, unfair_labels, reviews, corrections, speed)
