"""Clustering and classifying documents, as in the JoSE paper."""

from collections.abc import Sequence

import numpy as np
from sklearn import cluster, metrics, model_selection, neighbors

from keras_hyperbolic._utils import checks
from keras_hyperbolic._utils.typing import Scores
from keras_hyperbolic.evaluation.lloyd import lloyd
from keras_hyperbolic.geometry import sphere


def spherical_kmeans(
    vectors: np.ndarray, k: int, seed: int = 0, restarts: int = 10
) -> tuple[np.ndarray, np.ndarray]:
    """k-means by cosine. Returns each row's cluster and the unit centres, of the best restart."""
    if checks.integer("k", k) > len(vectors):
        raise checks.invalid("k", f"at most the {len(vectors)} vectors to cluster", k)
    points = sphere.normalize(np.asarray(vectors, np.float32))
    random = np.random.RandomState(seed)
    tries = (
        lloyd(points, cluster.kmeans_plusplus(points, k, random_state=random)[0])
        for _ in range(restarts)
    )
    return max(tries, key=lambda result: result[2])[:2]


def clustering(vectors: np.ndarray, labels: Sequence[str], seeds: int = 10) -> Scores:
    """MI, NMI, ARI and purity of both kinds of k-means, as mean and standard deviation over seeds.

    There are as many clusters as labels. Each seed keeps the best of 10 starts.
    """
    k = len(set(labels))
    methods = {
        "k-means": lambda seed: cluster.KMeans(k, n_init=10, random_state=seed).fit_predict(
            vectors.astype(np.float32)
        ),
        "spherical k-means": lambda seed: spherical_kmeans(vectors, k, seed)[0],
    }
    results = {}
    for name, method in methods.items():
        runs = [_agreement(labels, method(seed)) for seed in range(checks.integer("seeds", seeds))]
        columns = {score: [run[score] for run in runs] for score in runs[0]}
        results[name] = {
            s: {"mean": float(np.mean(x)), "std": float(np.std(x))} for s, x in columns.items()
        }
    return results


def _agreement(labels: Sequence[str], clusters: np.ndarray) -> dict[str, float]:
    return {
        "mi": metrics.mutual_info_score(labels, clusters),
        "nmi": metrics.normalized_mutual_info_score(labels, clusters),
        "ari": metrics.adjusted_rand_score(labels, clusters),
        "purity": metrics.cluster.contingency_matrix(labels, clusters).max(axis=0).sum()
        / len(labels),
    }


def classification(
    vectors: np.ndarray, labels: Sequence[str], test: np.ndarray | None = None, k: int = 3
) -> Scores:
    """Macro and micro F1 of k-NN on the `test` rows, or else over 5 stratified folds."""
    truth, model = np.asarray(labels), neighbors.KNeighborsClassifier(k)
    if test is None:
        folds = model_selection.StratifiedKFold(5, shuffle=True, random_state=0)
        predicted = model_selection.cross_val_predict(model, vectors, truth, cv=folds)
    else:
        predicted = model.fit(vectors[~test], truth[~test]).predict(vectors[test])
        truth = truth[test]
    return {
        "macro_f1": float(metrics.f1_score(truth, predicted, average="macro")),
        "micro_f1": float(metrics.f1_score(truth, predicted, average="micro")),
        "split": "5 folds" if test is None else "train and test",
        "tested": len(truth),
    }


def nmi(vectors: np.ndarray, labels: Sequence[str]) -> float:
    """One quick figure from `clustering`, to watch during training."""
    return float(
        _agreement(labels, spherical_kmeans(vectors, len(set(labels)), restarts=3)[0])["nmi"]
    )
