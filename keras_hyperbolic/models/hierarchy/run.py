"""A trained hierarchy."""

import functools
import itertools
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Unpack, overload

import numpy as np

from keras_hyperbolic import _checks
from keras_hyperbolic._typing import Ranked
from keras_hyperbolic.data.hierarchy import Hierarchy
from keras_hyperbolic.data.keys import is_key
from keras_hyperbolic.io import documents
from keras_hyperbolic.io.files import PathLike
from keras_hyperbolic.io.values import as_text
from keras_hyperbolic.models.hierarchy import pictures
from keras_hyperbolic.models.hierarchy import update as updating
from keras_hyperbolic.models.hierarchy.changes import Changes
from keras_hyperbolic.models.hierarchy.data import HierarchyData
from keras_hyperbolic.models.hierarchy.reading import Source
from keras_hyperbolic.models.hierarchy.tasks import TASKS
from keras_hyperbolic.placement import queries
from keras_hyperbolic.placement.answers import Placement
from keras_hyperbolic.placement.texts import Text
from keras_hyperbolic.runs import folder as run_folder
from keras_hyperbolic.runs.run import Run
from keras_hyperbolic.vectors.table import Key, Vectors

if TYPE_CHECKING:
    import tensorflow as tf


class HierarchyRun(Run[HierarchyData]):
    """What `train_hierarchy` returns: a point for each node, in the table `nodes`."""

    kind = "hierarchy"
    _data_type, _tasks = HierarchyData, TASKS
    _pictures: ClassVar = {"disk": pictures.disk, "radius": pictures.radius}
    _scene = staticmethod(pictures.scene)

    @property
    def hierarchy(self) -> Hierarchy:
        """The hierarchy that the run was trained on, without any edges that `holdout` kept back."""
        return self._data.hierarchy

    def embed(self, texts: Any, **reading: Any) -> Vectors:
        """A node's vector for its key. With `encoder="text"`, any other name gets one too."""
        keys, names = documents.read_whole(texts, **reading)
        known = np.array([name in self.vectors for name in names], bool)
        points = np.zeros((len(names), self.vectors.vectors.shape[1]))
        if self._data.reads_names:
            points, placed = self.model.place(names)
        points[known] = self.vectors[[name for name in names if name in self.vectors]]
        known = known | placed if self._data.reads_names else known
        labels = {key: [self._name_of(name)] for key, name in zip(keys, names, strict=True) if name}
        return Vectors(keys, points, self.vectors.manifold, names=labels, known=known)

    def _name_of(self, text: str) -> str:
        index = self.vectors.key_index
        return text if (row := index.get(text)) is None else index.name(self.vectors.keys[row])

    @overload
    def parents(self, names: Key, k: int = 5) -> Ranked: ...
    @overload
    def parents(self, names: list[str] | tuple[str, ...], k: int = 5) -> list[Ranked]: ...
    def parents(self, names: Key | Sequence[str], k: int = 5) -> Ranked | list[Ranked]:
        """`(key, distance)` of the likeliest parents of a node; with a text encoder, any name.

        In a list, a name that cannot be answered gets an empty list, and a warning.
        """
        if is_key(names) or not isinstance(names, Iterable):
            name = as_text(names, "names")
            if placed := self._placements([name], k):
                return placed[name]
            if self._data.reads_names and name not in self.vectors:
                hint = self.vectors.key_index.suggestion(name)
                raise ValueError(f"{name!r} has nothing in common with any name.{hint}")
            return self.vectors.parents(name, k)
        names = [as_text(name, "names") for name in names]
        placed = self._placements(names, k)
        rest = iter(self.vectors.parents([name for name in names if name not in placed], k))
        return [placed[name] if name in placed else next(rest) for name in names]

    def _placements(self, names: list[str], k: int) -> dict[str, Ranked]:
        """The likeliest parents of those names that are no node's, and that the encoder reads."""
        new = [name for name in names if name not in self.vectors]
        if not (new and self._data.reads_names):
            return {}
        points, known = self.model.place(new)
        found = self._data.inner.most_similar(points[known], k)
        return dict(zip(itertools.compress(new, known), found, strict=True))

    @overload
    def place(self, texts: str, k: int = 5, *, inner: bool = False) -> list[Placement]: ...  # type: ignore[overload-overlap]
    @overload
    def place(
        self, texts: Path | Iterable[object], k: int = 5, *, inner: bool = False, **reading: Any
    ) -> list[list[Placement]]: ...
    def place(
        self, texts: Path | Iterable[object], k: int = 5, *, inner: bool = False, **reading: Any
    ) -> list[Placement] | list[list[Placement]]:
        """The `k` likeliest parents of each new text, or after `examples`, its classes.

        Args:
            texts: One string; a list of strings, `(text, description)` pairs or records; a data
                frame; or a `Path`, to be read with `format`, `columns` and `encoding`.
            k: How many answers each text gets. An empty text gets none.
            inner: Whether to answer only with nodes that have children.
        """
        if isinstance(texts, str):
            return self.place([texts], k, inner=inner)[0]
        return self._placing(k, inner)(queries.read_whole(texts, **reading))

    def _placing(self, k: int, inner: bool) -> Callable[[Sequence[Text]], list[list[Placement]]]:
        k = _checks.integer("k", k)
        if self._data.placer is None:
            raise ValueError(
                "This run has no pretrained encoder to place texts with. Train one with "
                "--encoder hf://sentence-transformers/all-MiniLM-L6-v2."
            )
        return functools.partial(self._data.placer.place, k=k, inner=bool(inner))

    def _related(self, key: str, k: int, relation: str, table: Vectors) -> Ranked:
        if relation == "parents":
            return self.parents(key, k)
        return super()._related(key, k, relation, table)

    def _linked(self, key: str, relation: str | None) -> set[str]:
        row = self.vectors.key_index.get(key)
        if row is None or relation not in ("parents", "children") or not self.hierarchy.directed:
            return set()
        links = self._data.whole.stated_links[:, :: 1 if relation == "parents" else -1]
        return {self.vectors.keys[other] for other in links[links[:, 0] == row, 1]}

    def _query(self, key: str, table: Vectors) -> str | np.ndarray:
        if key not in table and self._data.reads_names and (placed := self.embed([key])).known[0]:
            return placed.vectors[0]
        return key

    def update(
        self,
        source: Source,
        output: PathLike | None = None,
        *,
        overwrite: bool = False,
        renamed: Mapping[str, str] | None = None,
        force: bool = False,
        **reading: Unpack[updating.Reading],
    ) -> "HierarchyRun":
        """A new run of the taxonomy as it is now, whose `changes` tell what differed.

        Only added nodes, nodes whose parents changed, and their descendants are trained. Every
        other vector stays bit-identical.

        Args:
            source: The whole taxonomy, in any form that `train_hierarchy` takes.
            output: A folder for the new run.
            overwrite: Whether to replace a run that is there, which may be this one.
            renamed: The new keys of nodes, by their old ones, where the update cannot tell.
            force: Whether to go on although examples would be dropped, a saved run would be
                replaced by one that lacks most of its nodes, or a new parent looks mistyped.
            **reading: `format`, `columns`, `header` or `encoding`, if not as in training.
        """
        if output is not None:
            run_folder.check_output(Path(output), overwrite)
        replaces = output is not None and run_folder.is_finished(Path(output))
        run = HierarchyRun(updating.update(self._data, source, reading, renamed, force, replaces))
        if output is not None:
            run.save(output, overwrite)
        return run

    def add_nodes(
        self, pairs: Iterable[Sequence[Any]], steps: int = 500, *, force: bool = False
    ) -> "HierarchyRun":
        """A new run with more `(child, parent)` links. Every old vector stays bit-identical."""
        return HierarchyRun(
            updating.add_nodes(self._data, pairs, _checks.integer("steps", steps), force)
        )

    @property
    def changes(self) -> Changes:
        """The keys `added`, `moved`, `removed` and `renamed` by the update that made this run."""
        return self._data.changes

    def _signatures(self) -> "tf.Module":
        from keras_hyperbolic.models.hierarchy.serving import signatures

        return signatures(self._data)
