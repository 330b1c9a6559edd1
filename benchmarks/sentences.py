"""The sentence encoder on 94 novels: the paper's Table 6, tree heights, and samples."""

import gzip
import json
import tarfile
from pathlib import Path

import numpy as np
from common import Folders, main, report, step_seconds, train
from sklearn.decomposition import PCA

import keras_hyperbolic as kh
from keras_hyperbolic.data import trees
from keras_hyperbolic.io import files
from keras_hyperbolic.text.encoders import ENGLISH, loading
from keras_hyperbolic.text.sentence_splitter import split_sentences

BOOKS = "books/english_novels.tar.gz"
TREES = ("ptb_sample/treebank.tar.gz", "sst/trainDevTestTrees_PTB.zip")
CLASSES = {
    "CR": ("CR/custrev.pos", "CR/custrev.neg"),
    "SUBJ": ("SUBJ/subj.subjective", "SUBJ/subj.objective"),
    "MPQA": ("MPQA/mpqa.pos", "MPQA/mpqa.neg"),
    "MR": ("MR/rt-polarity.pos", "MR/rt-polarity.neg"),
}
PARSE = "(S (NP (DT The) (JJ old) (NN man)) (VP (VBD opened) (NP (DT the) (NN door))) (. .))"


def _inference_sets(folders: Folders) -> dict[str, list[Path]]:
    """The larger SNLI sample numbers its labels, so it is written again with their names."""
    names, snli = {"1": "neutral", "2": "contradiction", "3": "entailment"}, folders.data / "snli"
    with gzip.open(snli / "train_sample_18000.tsv.gz", "rt", encoding="utf-8") as file:
        rows = [line.rstrip("\n").split("\t") for line in file]
    records = ({"label": names[label], "premise": a, "hypothesis": b} for label, _, a, b in rows)
    (named := folders.work / "snli.jsonl").write_text("\n".join(map(json.dumps, records)))
    multi = folders.data / "multinli"
    return {
        "SNLI": [named, snli / "train_sample_8999.json.gz", snli / "snli_1.0_test.jsonl.gz"],
        "MultiNLI": [multi / "train_sample_8999.json.gz", multi / "dev_matched.jsonl.gz"],
    }


def _score(
    name: str, run: kh.runs.SentenceRun, novels: kh.data.Sentences, folders: Folders
) -> None:
    held_out = novels.split()[1]
    following = kh.evaluation.next_sentence(
        lambda rows: run.model.points([held_out.ids(row) for row in rows]), held_out.documents
    )
    report(name, **run.evaluate("perplexity"), next_sentence=following)
    if run.vectors.geometry == "poincare":
        report(name, **run.evaluate("tree-height", *(folders.data / path for path in TREES)))
    tasks = {
        task: run.evaluate("classification", *(folders.data / "senteval" / path for path in paths))
        for task, paths in CLASSES.items()
    }
    tasks |= {task: run.evaluate("nli", *paths) for task, paths in _inference_sets(folders).items()}
    report(name, **{task: scores["accuracy"] for task, scores in tasks.items()})


def speed(folders: Folders) -> None:
    report(
        "one pass, d=100", **train("sentences", folders.data / BOOKS, folders.work / "poincare-100")
    )


def softmax(folders: Folders) -> None:
    """Sampled against full, on sentences of one bucket so that each compiles once."""
    novels = kh.data.Sentences.read(folders.data / BOOKS)
    for name, negatives, steps in (("sampled", 256, 200), ("full", None, 5)):
        dataset = kh.data.sentence_dataset(novels, negatives=negatives)
        batch = next(b for b in dataset if b["sentences"].shape[1] == 24)
        same = type(dataset).from_tensors(batch).repeat()
        model = kh.models.build_sentence_model(novels)
        model.compile(model.optimizer, steps_per_execution=5)
        seconds = step_seconds(model, same, steps)
        report(f"{name} softmax", tokens_a_second=np.count_nonzero(batch["sentences"]) / seconds)


def paper_size(folders: Folders) -> None:
    novels = kh.data.Sentences.read(folders.data / BOOKS)
    model = kh.models.build_sentence_model(novels, 1000, word_dim=620, learning_rate=0.0008)
    batch = next(iter(kh.data.sentence_dataset(novels)))
    report("d=1000, 10 steps on one batch", losses=[model.train_on_batch(batch) for _ in range(10)])


def _model(folders: Folders, geometry: str, dim: int, epochs: int = 1) -> kh.runs.SentenceRun:
    name = f"{geometry}-{dim}" if epochs else f"untrained-{dim}"
    novels, settings = (
        kh.data.Sentences.read(folders.data / BOOKS),
        {"geometry": geometry, "dim": dim},
    )
    if (folders.work / name / "run.json").exists():
        run = kh.load(folders.work / name)
    else:
        run = kh.train_sentences(
            novels, folders.work / name, resume=True, epochs=epochs, **settings
        )
    _score(name, run, novels, folders)
    return run


def poincare_100(folders: Folders) -> None:
    run = _model(folders, "poincare", 100)
    reviews = files.read_lines(folders.data / "senteval/MR/rt-polarity.neg")
    report("chain", sentences=run.table_of(reviews).chain(run.embed(["a dull movie ."]).vectors[0]))
    print(run.parse(PARSE))


def euclidean_100(folders: Folders) -> None:
    _model(folders, "euclidean", 100)


def untrained(folders: Folders) -> None:
    _model(folders, "poincare", 100, epochs=0)


def _excerpts(folders: Folders) -> list[str]:
    """From the middle of each novel, 80 sentences in a row."""
    with tarfile.open(folders.data / BOOKS) as archive:
        novels = [archive.extractfile(x).read() for x in archive if x.name.endswith(".txt")]
    middles = (text[len(text) // 2 :][:40_000].decode(errors="replace") for text in novels)
    return [" ".join(list(split_sentences([text], "prose"))[1:81]) for text in middles]


def _some(items: list, count: int) -> list:
    return [items[i] for i in np.random.default_rng(0).permutation(len(items))[:count]]


def _labelled(folders: Folders, task: str) -> tuple[list[str], np.ndarray]:
    classes = (files.read_lines(folders.data / "senteval" / path) for path in CLASSES[task])
    rows = [(line, label) for label, lines in enumerate(classes) for line in lines if line.strip()]
    texts, labels = zip(*_some(rows, 2500), strict=True)
    return list(texts), np.array(labels)


def on_an_encoder(folders: Folders) -> None:
    """On excerpts, with 2,500 texts of each task, beside the encoder's own principal axes."""
    excerpts, encoder = _excerpts(folders), loading.pretrained(ENGLISH)
    tasks = {task: _labelled(folders, task) for task in CLASSES}
    phrases = {path: _some(trees.read_trees(folders.data / path), 2500) for path in TREES}

    def accuracy(vectors: np.ndarray, labels: np.ndarray, geometry: str) -> float:
        return kh.evaluation.kernel_classification(vectors, labels, geometry)["accuracy"]

    own = {
        task: accuracy(PCA(100, random_state=0).fit_transform(encoder.encode(x)), y, "euclidean")
        for task, (x, y) in tasks.items()
    }
    report("100 principal axes of each task's own texts", **own)
    for geometry, epochs in ("poincare", 1), ("poincare", 0), ("euclidean", 1):
        name = f"{geometry}, {epochs} passes"
        run = kh.train_sentences(excerpts, encoder=ENGLISH, geometry=geometry, epochs=epochs)
        found = {t: accuracy(run.embed(x).vectors, y, geometry) for t, (x, y) in tasks.items()}
        report(name, **found, **run.evaluate("perplexity"))
        for path, nodes in phrases.items():
            radii = run.vectors.radius(run.embed([node.text for node in nodes]).vectors)
            report(f"{name}, {path}", **kh.evaluation.tree_height(radii, nodes))


if __name__ == "__main__":
    stages = poincare_100, euclidean_100, untrained
    main(__doc__, speed, softmax, paper_size, *stages, on_an_encoder)
