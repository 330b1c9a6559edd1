"""What the paper asks of sentence vectors."""

import operator
from collections.abc import Callable, Sequence

import numpy as np
from sklearn import model_selection, neural_network, pipeline, preprocessing, svm

from keras_hyperbolic._utils.typing import Scores
from keras_hyperbolic.data.trees import Phrase
from keras_hyperbolic.evaluation.lexical import spearman
from keras_hyperbolic.geometry import sphere
from keras_hyperbolic.manifolds.base import Geometry, get_manifold, map_point
from keras_hyperbolic.vectors import coordinates

Pairs = tuple[np.ndarray, np.ndarray, Sequence[str]]


def perplexity(losses: np.ndarray) -> float:
    """The perplexity of words with these negative log-likelihoods."""
    return float(np.exp(np.mean(losses, dtype=float)))


def tree_height(radii: np.ndarray, phrases: Sequence[Phrase]) -> Scores:
    """The correlation of radius with height in the tree, beside that of the phrase's length."""
    heights, lengths = np.array([(phrase.height, phrase.length) for phrase in phrases]).T
    return {
        name: {
            "spearman": spearman(radii[kept], heights[kept]),
            "length_baseline": spearman(lengths[kept], heights[kept]),
            "phrases": int(kept.sum()),
        }
        for name, kept in (("all", lengths > 0), ("without single words", lengths > 1))
    }


def next_sentence(
    embed: Callable[[np.ndarray], np.ndarray],
    documents: np.ndarray,
    count: int = 5000,
    seed: int = 0,
) -> Scores:
    """How often a sentence is nearer by cosine to the next than to one of another document.

    `documents` holds each sentence's document, ascending, and `embed` turns rows into vectors.
    """
    rng, followed = np.random.default_rng(seed), np.flatnonzero(documents[1:] == documents[:-1])
    if not len(followed) or documents[0] == documents[-1]:
        raise ValueError("Expected two or more documents, with two or more sentences.")
    rows = rng.choice(followed, min(count, len(followed)), replace=False)
    first, end = (np.searchsorted(documents, documents[rows], side) for side in ("left", "right"))
    others = (end + rng.integers(len(documents) - (end - first))) % len(documents)
    here, after, other = (sphere.normalize(embed(x)) for x in (rows, rows + 1, others))
    return {
        "accuracy": float(np.mean(np.sum(here * (after - other), axis=1) > 0)),
        "sentences": len(rows),
    }


def kernel_classification(
    vectors: np.ndarray, labels: np.ndarray, geometry: Geometry = "poincare", folds: int = 5
) -> Scores:
    """The cross-validated accuracy of an SVM with the kernel `exp(-distance / median distance)`."""
    manifold = get_manifold(geometry)
    points = manifold.from_coordinates(coordinates.checked(manifold, vectors))
    kernel = np.empty((len(vectors), len(vectors)))
    for rows in np.array_split(np.arange(len(vectors)), 1 + len(vectors) // 256):
        some = map_point(operator.itemgetter(rows), points)
        kernel[rows] = manifold.pairwise_distance(some, points, exact=False)
    kernel /= -max(float(np.median(kernel[:: 1 + len(kernel) // 200])), 1e-12)
    np.exp(kernel, out=kernel)
    splits = model_selection.StratifiedKFold(folds, shuffle=True, random_state=0)
    scores = model_selection.cross_val_score(
        svm.SVC(kernel="precomputed"), kernel, labels, cv=splits
    )
    majority = np.unique(labels, return_counts=True)[1].max() / len(labels)
    return {"accuracy": float(scores.mean()), "majority": float(majority), "sentences": len(labels)}


def pair_classification(train: Pairs, test: Pairs, seed: int = 0) -> Scores:
    """The accuracy of an MLP on `u`, `v`, `u * v` and `|u - v|`, given `(u, v, labels)` twice."""
    seen, tested = sorted(set(train[2])), sorted(set(test[2]))
    if seen != tested:
        raise ValueError(f"The training labels {seen[:9]} are not the test's {tested[:9]}.")

    def features(u: np.ndarray, v: np.ndarray) -> np.ndarray:
        return np.hstack([u, v, u * v, np.abs(u - v)]).astype(np.float32)

    classes = preprocessing.LabelEncoder().fit(train[2])
    mlp = neural_network.MLPClassifier(
        (128,),
        alpha=0.1,
        early_stopping=len(train[2]) >= 200,
        n_iter_no_change=3,
        random_state=seed,
    )
    model = pipeline.make_pipeline(preprocessing.StandardScaler(), mlp)
    model.fit(features(*train[:2]), classes.transform(train[2]))
    accuracy = model.score(features(*test[:2]), classes.transform(test[2]))
    return {"accuracy": float(accuracy), "trained_on": len(train[2]), "tested_on": len(test[2])}
