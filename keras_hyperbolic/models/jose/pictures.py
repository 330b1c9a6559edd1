"""A JoSE run's documents on a map, in groups."""

import contextlib
from typing import TYPE_CHECKING

import numpy as np

from keras_hyperbolic import _checks, plots
from keras_hyperbolic.io.files import PathLike
from keras_hyperbolic.models.jose.data import JoseData
from keras_hyperbolic.plots.explorer import scenes
from keras_hyperbolic.topics import clusters as topics
from keras_hyperbolic.topics.clusters import Clusters

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def document_map(data: JoseData, labels: PathLike | None = None, k: int | None = None) -> "Figure":
    groups = None
    if labels is None and k is None:
        with contextlib.suppress(ValueError):  # Unless the documents are in folders by class.
            groups = _labelled(data, None)
    table, groups = data.tables["documents"], groups or _groups(data, labels, k)
    names = np.array([" ".join(words[:3]) for words in groups.words])
    shown = table.known & (groups.labels >= 0)
    return plots.figures.document_map(table.vectors[shown], names[groups.labels[shown]])


def scene(data: JoseData, labels: PathLike | None = None, k: int | None = None) -> scenes.Scene:
    return scenes.of_documents(data.tables["documents"], *_groups(data, labels, k))


def _groups(data: JoseData, labels: PathLike | None, k: int | None) -> Clusters:
    if labels is None:
        words = data.vocabulary.words
        return topics.find(data.tables["documents"], words, data.keyword_vectors, k, 0)
    if k is not None:
        raise _checks.invalid("k", "None, as `labels` gives the groups", k)
    return _labelled(data, labels)


def _labelled(data: JoseData, path: PathLike | None) -> Clusters:
    known, groups = data.labels(path), np.full(len(data.tables["documents"]), -1)
    names, groups[known.rows] = np.unique(known.labels, return_inverse=True)
    return Clusters(groups, [[name] for name in names.tolist()])
