"""A JoSE run's documents on a map, in groups."""

import contextlib
from typing import TYPE_CHECKING, Any

import numpy as np

from keras_hyperbolic import plots
from keras_hyperbolic._utils import checks
from keras_hyperbolic._utils.typing import Config
from keras_hyperbolic.io import documents, files
from keras_hyperbolic.io.files import PathLike
from keras_hyperbolic.io.tables import Reading
from keras_hyperbolic.models.jose.data import JoseData
from keras_hyperbolic.plots.explorer import scenes
from keras_hyperbolic.plots.explorer.scenes import Groups
from keras_hyperbolic.topics import tree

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


def scene(
    data: JoseData,
    labels: PathLike | None = None,
    k: int | None = None,
    texts: Any = None,
    **reading: Any,
) -> scenes.Scene:
    table, openings = data.tables["documents"], _openings(data, texts, reading)
    groups = _groups(data, labels, k)
    known = np.where(table.known, groups.labels, -1)
    finer = Groups(*tree.within(table.vectors, known, data.namer))
    return scenes.of_documents(table, groups, finer, data.words_of, openings)


def _openings(data: JoseData, texts: Any, reading: Config) -> dict[str, str] | None:
    """How each document starts, from the input that the run was trained on."""
    if texts is None:
        if reading:
            raise ValueError(f"Only a file of `texts` is read with {', '.join(reading)}.")
        return None
    options = {name: data.settings.get(name) for name in ("columns", "encoding", "sheet")} | reading
    if files.is_paths(texts):
        format = options.pop("format", data.settings["format"])
        found = documents.from_files(files.as_paths(texts), format, Reading(**options))
    else:
        found = documents.from_memory(texts, options["columns"])
    keys, openings = data.tables["documents"].key_index.rows, {}
    for key, pieces in found:
        if key in keys:
            text = " ".join(next(iter(pieces), "")[: 10 * scenes.OPENING].split())
            openings[key] = text[: scenes.OPENING] + "…" * (len(text) > scenes.OPENING)
    if len(openings) < len(keys):
        missing = next(key for key in keys if key not in openings)
        raise ValueError(
            f"The texts lack {len(keys) - len(openings):,} of the run's documents, such as "
            f"{missing!r}. Give the input that the run was trained on."
        )
    return openings


def _groups(data: JoseData, labels: PathLike | None, k: int | None) -> Groups:
    if labels is None:
        found = data.topics(k)
        return Groups(found.labels, found.words)
    if k is not None:
        raise checks.invalid("k", "None, as `labels` gives the groups", k)
    return _labelled(data, labels)


def _labelled(data: JoseData, path: PathLike | None) -> Groups:
    known, groups = data.labels(path), np.full(len(data.tables["documents"]), -1)
    names, groups[known.rows] = np.unique(known.labels, return_inverse=True)
    return Groups(groups, [[name] for name in names.tolist()])
