"""JoSE's topics and search on news items and requests, beside TF-IDF with SVD, and BM25."""

import csv
import json
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from common import Folders, main, report
from scipy import sparse
from sklearn import cluster, decomposition, feature_extraction, metrics

import keras_hyperbolic as kh
from keras_hyperbolic.geometry import sphere

Labelled = list[tuple[str, str]]
QUERIES, K = 1000, 10


def _rows(path: Path) -> list[list[str]]:
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.reader(file))


def _nmi(vectors: np.ndarray, labels: list[str]) -> float:
    """The mean of three seeds of k-means, each the best of three starts."""
    points = sphere.normalize(vectors.astype(np.float32))
    models = (cluster.KMeans(len(set(labels)), n_init=3, random_state=seed) for seed in range(3))
    return np.mean(
        [metrics.normalized_mutual_info_score(labels, m.fit_predict(points)) for m in models]
    )


def _tf_idf(texts: list[str]) -> Iterator[np.ndarray]:
    """With stop words and without, and for each 20 axes and 100."""
    for stop_words in None, "english":
        words = feature_extraction.text.TfidfVectorizer(sublinear_tf=True, stop_words=stop_words)
        axes = decomposition.TruncatedSVD(100, random_state=0).fit_transform(
            words.fit_transform(texts)
        )
        yield from (axes[:, :20], axes)


def _bm25(texts: list[str], queries: list[str]) -> np.ndarray:
    """Each query's `K` best texts, with k1 = 1.2 and b = 0.75."""
    words = feature_extraction.text.CountVectorizer(token_pattern=r"\w+").fit(texts)
    counts = sparse.coo_array(words.transform(texts), dtype=float)
    lengths, holders = counts.sum(axis=1), (counts > 0).sum(axis=0)
    idf = np.log1p((len(texts) - holders + 0.5) / (holders + 0.5))
    damping = 1.2 * (0.25 + 0.75 * lengths / lengths.mean())
    counts.data *= 2.2 * idf[counts.col] / (counts.data + damping[counts.row])
    return np.argsort(-(words.transform(queries) @ counts.T).toarray(), kind="stable")[:, :K]


def _compare(name: str, documents: Labelled, queries: Labelled) -> None:
    """A search result is right if it has the query's label."""
    texts, labels = map(list, zip(*documents, strict=True))
    run = kh.train_jose(texts, verbose=False)
    report(
        f"{name}, NMI",
        stored=_nmi(run.tables["documents"].vectors, labels),
        embed=_nmi(run.embed(texts).vectors, labels),
        trained_alone=_nmi(run.model.documents.embeddings.numpy(), labels),
        untrained=_nmi(kh.train_jose(texts, epochs=0).tables["documents"].vectors, labels),
        tf_idf=[_nmi(axes, labels) for axes in _tf_idf(texts)],
        classes=len(set(labels)),
        chosen_k=len(run.cluster().words),
    )
    chosen = np.random.default_rng(0).permutation(len(queries))[:QUERIES]
    asked, wanted = map(list, zip(*(queries[i] for i in chosen), strict=True))
    label_of = dict(zip(run.tables["documents"].keys, labels, strict=True))
    found = zip(run.search(asked, K), wanted, strict=True)
    ours = [sum(label_of[key] == label for key, _ in ranked) / K for ranked, label in found]
    theirs = np.array(labels)[_bm25(texts, asked)] == np.array(wanted)[:, None]
    report(f"{name}, precision at {K}", search=np.mean(ours), bm25=theirs.mean())


def ag_news(folders: Folders) -> None:
    """It has no other split, so the queries are the items' own titles."""
    rows = _rows(folders.data / "short_texts/ag_news_test.csv")
    items = [(f"{title} {text}".replace("\\", " "), label) for label, title, text in rows]
    _compare("AG News", items, [(title, label) for label, title, _ in rows])


def clinc150(folders: Folders) -> None:
    splits = json.loads((folders.data / "short_texts/clinc150/data_full.json").read_text())
    _compare("CLINC150", splits["train"], splits["test"])


def hwu64(folders: Folders) -> None:
    train, test = (
        [(row[0], row[1]) for row in _rows(folders.data / f"short_texts/hwu64/{part}.csv")[1:]]
        for part in ("train", "test")
    )
    _compare("HWU64", train, test)


if __name__ == "__main__":
    main(__doc__, ag_news, clinc150, hwu64)
