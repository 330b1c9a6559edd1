"""Using what was trained: placing new names, searching settings, and serving."""

import statistics

import numpy as np
from common import Folders, main, report, timed
from sklearn.feature_extraction.text import TfidfVectorizer

import keras_hyperbolic as kh

PRODUCTS = "hierarchies/google_product/taxonomy.en-US.txt"


def placement(whole: kh.data.Hierarchy) -> None:
    """Holds out a tenth of the leaves, each of whose parents keeps a child."""
    parent = {whole.keys[a]: whole.keys[b] for a, b in whole.links}
    kept = {above: child for child, above in parent.items()}
    leaves = [k for k, size in zip(whole.keys, whole.sizes, strict=True) if size == 1]
    leaves = [key for key in leaves if key in parent and kept[parent[key]] != key]
    held = np.random.default_rng(0).choice(leaves, len(leaves) // 10, replace=False).tolist()
    rest, names = whole.without(held), [whole.names[key][0] for key in held]

    def score(method: str, suggestions: list[list[str]]) -> None:
        pairs = list(zip(held, suggestions, strict=True))
        tops = {f"top_{k}": np.mean([parent[key] in s[:k] for key, s in pairs]) for k in (1, 5)}
        report(method, leaves=len(held), **tops)

    tfidf = TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 5))
    known = tfidf.fit_transform([rest.names[key][0] for key in rest.keys])
    order = np.argsort(-(tfidf.transform(names) @ known.T).toarray(), axis=1)[:, :200]
    # The nearest name suggests itself if it has children, and else its parent.
    parents_of = [
        key if size > 1 else parent.get(key, key)
        for key, size in zip(rest.keys, rest.sizes, strict=True)
    ]
    score("TF-IDF nearest name", [list(dict.fromkeys(parents_of[i] for i in row)) for row in order])
    run = kh.train_hierarchy(rest, encoder="text", epochs=0, verbose=False)
    score("text", [[answer.key for answer in found] for found in run.place(names, inner=True)])


def names(folders: Folders) -> None:
    placement(kh.data.Hierarchy.from_file(folders.data / PRODUCTS))


def search(folders: Folders) -> None:
    """Ten trials on the mammals, each then scored on edges that the search never saw."""
    import keras_tuner

    rest, unseen = kh.data.mammals().split(0.2, seed=1)
    hypermodel = kh.tuning.HierarchyHyperModel(rest, holdout=0.2)
    tuner = keras_tuner.RandomSearch(
        hypermodel, hypermodel.objective, 10, seed=1, directory=folders.work, overwrite=True
    )
    tuner.search(verbose=0)
    scores = []
    for values in tuner.get_best_hyperparameters(10):
        settings = hypermodel.settings(values) | {"holdout": 0.0}
        points = kh.train_hierarchy(rest, verbose=False, **settings).vectors.vectors
        scores.append(kh.evaluation.link_prediction(points, rest, unseen)["map"])
    report("MAP of unseen edges", chosen=scores[0], median=statistics.median(scores), all=scores)


def latency(folders: Folders) -> None:
    """Signatures called in process, for the runs that other benchmarks left in `--work`."""
    import tensorflow as tf

    sentence = "The old man opened the door and looked out at the sea ."
    texts = {"wordnet": "dog.n.01", "words": "dog", "news": " ".join([sentence] * 15)}
    for name, text in (texts | {"poincare-100": sentence}).items():
        if not (folders.work / name).exists():
            report(name, skipped="no such run in --work")
            continue
        path = kh.load(folders.work / name).export(folders.work / "serving" / name)
        for signature, function in tf.saved_model.load(str(path)).signatures.items():
            wanted, times = function.structured_input_signature[1], {}
            about_words = name == "news" and signature in ("words", "distance", "neighbors")
            for batch in (1, 100):
                strings = tf.constant(["dog" if about_words else text] * batch)
                inputs = {key: tf.constant(10) if key == "k" else strings for key in wanted}
                seconds = statistics.median(timed(function, **inputs)[1] for _ in range(15))
                times[f"batch_{batch}"] = 1000 * seconds
            report(f"{name}, {signature}", milliseconds=times)


if __name__ == "__main__":
    main(__doc__, names, search, latency)
