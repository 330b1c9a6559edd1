"""A trained hierarchy."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Unpack, overload

import numpy as np

from keras_hyperbolic._utils import checks
from keras_hyperbolic._utils.typing import Ranked
from keras_hyperbolic.data.hierarchy import Hierarchy
from keras_hyperbolic.data.keys import as_key, is_key
from keras_hyperbolic.io import documents
from keras_hyperbolic.io.files import PathLike
from keras_hyperbolic.io.tables import Columns
from keras_hyperbolic.io.values import as_text
from keras_hyperbolic.models.hierarchy import new_texts, pictures
from keras_hyperbolic.models.hierarchy import update as updating
from keras_hyperbolic.models.hierarchy.changes import Changes
from keras_hyperbolic.models.hierarchy.data import HierarchyData
from keras_hyperbolic.models.hierarchy.reading import Source
from keras_hyperbolic.models.hierarchy.tasks import TASKS
from keras_hyperbolic.placement import answers, queries, sheet
from keras_hyperbolic.placement.answers import Placement
from keras_hyperbolic.runs import folder as run_folder
from keras_hyperbolic.runs.run import Run
from keras_hyperbolic.vectors.table import Key, Vectors

if TYPE_CHECKING:
    import tensorflow as tf


class HierarchyRun(Run[HierarchyData]):
    """What `train_hierarchy` returns: a point for each node, in the table `nodes`.

    With an encoder, the table `names` has the points of the nodes' names, as `embed` gives them.
    """

    kind = "hierarchy"
    _data_type, _tasks = HierarchyData, TASKS
    _pictures: ClassVar = {"disk": pictures.disk, "radius": pictures.radius}
    _scene = staticmethod(pictures.scene)

    @property
    def hierarchy(self) -> Hierarchy:
        """The hierarchy that the run was trained on, without any edges that `holdout` kept back."""
        return self._data.hierarchy

    def embed(self, texts: Any, **reading: Any) -> Vectors:
        """Returns a point for each text.

        Without an encoder, only a node's key or name has one, which is the node's. With an
        encoder, any text has one, in the space of the table `names`. The nearer it is to the
        origin, the more general is the text.

        Args:
            texts: A key, a name or any text, a list of them, or a `Path`.
            **reading: The file's `format`, `columns` and `encoding`.

        Returns:
            `Vectors` with a row for each text. A row that is not `known` is zero.
        """
        keys, names = documents.read_whole(texts, **reading)
        points, known = new_texts.points(self._data, names)
        labels = {key: [self._name_of(name)] for key, name in zip(keys, names, strict=True) if name}
        return Vectors(keys, points, self._data.embedded.manifold, names=labels, known=known)

    def _name_of(self, text: str) -> str:
        index = self.vectors.key_index
        return text if (row := index.get(text)) is None else index.name(self.vectors.keys[row])

    @overload
    def parents(self, names: Key, k: int = 5) -> Ranked: ...
    @overload
    def parents(self, names: list[str] | tuple[str, ...], k: int = 5) -> list[Ranked]: ...
    def parents(self, names: Key | Sequence[str], k: int = 5) -> Ranked | list[Ranked]:
        """Returns the likeliest parents of a node, or with an encoder, of any text.

        Args:
            names: A key or a name, or a list of them.
            k: The number of parents for each.

        Returns:
            `(key, distance)` pairs, the likeliest first, or such a list for each of `names`. In a
            list, a name that cannot be answered gets no pairs, and a warning.
        """
        if is_key(names) or not isinstance(names, Iterable):
            name = as_text(names, "names")
            if placed := new_texts.parents(self._data, [name], k):
                return placed[name]
            if name not in self.vectors and self._data.takes_new_texts:
                hint = self.vectors.key_index.suggestion(name)
                raise ValueError(f"{name!r} has nothing in common with any name.{hint}")
            return self.vectors.parents(name, k)
        names = [as_text(name, "names") for name in names]
        placed = new_texts.parents(self._data, names, k)
        rest = iter(self.vectors.parents([name for name in names if name not in placed], k))
        return [placed[name] if name in placed else next(rest) for name in names]

    @overload
    def is_a(self, children: str, parents: str) -> float: ...  # type: ignore[overload-overlap]
    @overload
    def is_a(self, children: Iterable[str], parents: Iterable[str]) -> np.ndarray: ...
    def is_a(self, children: Iterable[str], parents: Iterable[str]) -> float | np.ndarray:
        """Returns the probability that one text is a kind of another, in a run with an encoder.

        It is calibrated on branches that were held out, for pairs of which half are true. Of two
        nodes, a descendant gets 1 and an ancestor 0.

        Args:
            children: A text, or a list of them.
            parents: A text, or a list of as many.

        Returns:
            A probability for two texts, and otherwise an array with one for each pair.
        """
        sides = [np.array([x] if is_key(x) else list(x), object) for x in (children, parents)]
        if len({len(side) for side in sides} - {1}) > 1:
            raise checks.invalid("parents", f"one text, or {len(sides[0])}", parents)
        texts = ([as_key(x) for x in side] for side in np.broadcast_arrays(*sides))
        found = new_texts.is_a(self._data, *texts)
        return float(found[0]) if is_key(children) and is_key(parents) else found

    @overload
    def place(self, texts: str, k: int = 5, **options: Any) -> list[Placement]: ...
    @overload
    def place(
        self, texts: Path | Iterable[object], k: int = 5, **options: Any
    ) -> list[list[Placement]]: ...
    def place(
        self,
        texts: Path | Iterable[object],
        k: int = 5,
        *,
        inner: bool = False,
        leaves: bool = False,
        depth: int | None = None,
        **reading: Any,
    ) -> list[Placement] | list[list[Placement]]:
        """Returns the likeliest parents of new concepts, or the likeliest classes of records.

        The texts are records if the run has examples, or if `leaves` or `depth` is given.

        Args:
            texts: One string; a list of strings, `(text, description)` pairs or dicts; a data
                frame; or a `Path`.
            k: The number of answers for each text. An empty text gets none.
            inner: Whether to answer only with nodes that have children.
            leaves: Whether the classes are the leaves of the taxonomy.
            depth: The depth of the classes, where the roots have depth 1. A branch that ends
                sooner has its leaf as a class.
            **reading: The `columns` of a table, and a file's `format`, `encoding` and `sheet`.

        Returns:
            For one string a list of `Placement`s, the likeliest first. Otherwise such a list for
            each text.

        >>> pairs = [("Rye Bread", "Food"), ("Orange Juice", "Food"), ("Wool Socks", "Clothes")]
        >>> run = kh.train_hierarchy(pairs, encoder="text", verbose=False)  # doctest: +SKIP
        >>> run.place("dark rye bread, 500 g", leaves=True)[0].path  # doctest: +SKIP
        'Food > Rye Bread'
        """
        placer = self._data.needed_placer()
        from keras_hyperbolic.placement import asking

        read = queries.read_whole([texts] if isinstance(texts, str) else texts, **reading)
        found = asking.place(placer, read, k, bool(inner), placer.tree.asked(leaves, depth))
        return found[0] if isinstance(texts, str) else found

    def place_to_file(
        self,
        texts: PathLike | Iterable[object],
        path: PathLike,
        k: int = 5,
        *,
        inner: bool = False,
        leaves: bool = False,
        depth: int | None = None,
        precision: float | None = None,
        **reading: Any,
    ) -> None:
        """Writes what `place` returns as a CSV file. The input is read as a stream.

        Args:
            texts: The path of a file, or texts as `place` takes them.
            path: The file to write. It replaces only an unedited file of this kind.
            k: The number of rows for each text.
            inner: As for `place`.
            leaves: As for `place`.
            depth: As for `place`.
            precision: If given, a column `accepted` marks the first answers that reach the
                `threshold` for this precision on these texts, and those that you labelled.
            **reading: As for `place`.
        """
        self._data.check_output(path, answers.KIND, texts)
        placer = self._data.needed_placer()
        from keras_hyperbolic.placement import asking

        asked = k, bool(inner), placer.tree.asked(leaves, depth), precision
        asking.write(placer, queries.read(texts, **reading), Path(path), *asked)

    def review(
        self,
        texts: PathLike | Iterable[object],
        path: PathLike,
        n: int = 200,
        *,
        leaves: bool = False,
        depth: int | None = None,
        seed: int = 0,
        **reading: Any,
    ) -> None:
        """Writes a workbook in which a person labels records, for `update(examples=path)`.

        It has a row for each record, with the input's columns, a suggestion and an empty column
        `label`. Of more than `n` records, it has some that are drawn at random and some that
        would teach the most.

        Args:
            texts: The path of a file, or records as `place` takes them.
            path: A new file that ends in `.xlsx`.
            n: The most rows to write.
            leaves: As for `place`. It is the default in a run that has no examples.
            depth: As for `place`.
            seed: The random seed.
            **reading: As for `place`.
        """
        checks.one_of("suffix", Path(path).suffix.lower(), [".xlsx"])
        n, seed = checks.integer("n", n, maximum=sheet.MOST_ROWS), checks.integer("seed", seed, 0)
        self._data.check_output(path, sheet.KIND, texts)
        placer = self._data.needed_placer()
        from keras_hyperbolic.placement import review

        records = queries.read(texts, **reading)
        review.write(placer, records, Path(path), n, placer.tree.asked(leaves, depth), seed)

    def threshold(
        self,
        precision: float = 0.9,
        *,
        leaves: bool = False,
        depth: int | None = None,
        texts: PathLike | Iterable[object] | None = None,
        **reading: Any,
    ) -> float:
        """Returns the least probability at which a first answer of `place` can be accepted.

        It comes from held-out examples.

        Args:
            precision: The share of the accepted answers that must be right.
            leaves: As for `place`.
            depth: As for `place`.
            texts: The records to be placed. The less like the examples they are, the higher is the
                threshold. Without them, it holds only if the examples are a fair sample of them.
            **reading: As for `place`.

        Returns:
            A probability, or infinity if the examples show none that is safe.
        """
        placer = self._data.needed_placer()
        from keras_hyperbolic.placement import asking

        read = None if texts is None else queries.read_whole(texts, **reading)
        return asking.threshold(placer, precision, placer.tree.asked(leaves, depth), read)

    def use_encoder(self, function: Callable[[list[str]], object]) -> None:
        """Gives a loaded run the function that it was trained with as its `encoder`.

        Args:
            function: Maps a list of `n` strings to an array of shape `(n, width)`.
        """
        self._data.needed_placer().use(function)

    def _related(self, key: str, k: int, relation: str, table: Vectors) -> Ranked:
        if relation == "parents":
            return self.parents(key, k)
        return super()._related(key, k, relation, table)

    def linked(self, key: Key, relation: str | None) -> set[str]:
        """Returns the keys that the taxonomy states to be a node's `"parents"` or `"children"`."""
        row = self.vectors.key_index.get(key)
        if row is None or relation not in ("parents", "children") or not self.hierarchy.directed:
            return set()
        links = self._data.whole.stated_links[:, :: 1 if relation == "parents" else -1]
        return {self.vectors.keys[other] for other in links[links[:, 0] == row, 1]}

    def _table_for(self, key: str) -> Vectors:
        return self.vectors if key in self.vectors else self._data.embedded

    def _embedded(self) -> Vectors:
        return self._data.embedded

    def _query(self, key: str, table: Vectors) -> str | np.ndarray:
        is_new = key not in table and table is self._data.embedded
        if is_new and (placed := self.embed([key])).known[0]:
            return placed.vectors[0]
        return key

    def update(
        self,
        source: Source | None = None,
        output: PathLike | None = None,
        *,
        examples: PathLike | None = None,
        example_columns: Columns = None,
        overwrite: bool = False,
        renamed: Mapping[str, str] | None = None,
        force: bool = False,
        **reading: Unpack[updating.Reading],
    ) -> "HierarchyRun":
        """Returns a new run with the taxonomy as it is now, with more examples, or with both.

        Only added nodes, nodes whose parents changed, and their descendants are trained. Every
        other vector stays bit-identical.

        Args:
            source: The whole taxonomy, in any form that `train_hierarchy` takes.
            output: A folder for the new run.
            examples: A table of labelled records, or a sheet from `review` that has been filled
                in. A text that the run already has gets the new classes instead.
            example_columns: Its text, key and description columns, if they are not found.
            overwrite: Whether to replace a run that is there, which may be this one.
            renamed: The new keys of nodes, by their old ones, where the update cannot tell.
            force: Whether to go on although examples would be dropped, a saved run would be
                replaced by one that lacks most of its nodes, or a new parent looks mistyped.
            **reading: `format`, `columns`, `header` or `encoding`, if not as in training.

        Returns:
            A `HierarchyRun`, whose `changes` tell how the taxonomy differed.
        """
        if output is not None:
            run_folder.check_output(Path(output), overwrite)
        replaces = output is not None and run_folder.is_finished(Path(output))
        asked = updating.Request(source, examples, example_columns, renamed, force, replaces)
        run = HierarchyRun(updating.update(self._data, asked, reading))
        if output is not None:
            run.save(output, overwrite)
        return run

    def add_nodes(
        self, pairs: Iterable[Sequence[Any]], steps: int = 500, *, force: bool = False
    ) -> "HierarchyRun":
        """Returns a new run with more nodes, in which every old vector stays bit-identical.

        Args:
            pairs: The new `(child, parent)` links.
            steps: The number of training steps for the new nodes.
            force: Whether to add a new root although it is spelled almost like an old node.
        """
        return HierarchyRun(
            updating.add_nodes(self._data, pairs, checks.integer("steps", steps), force)
        )

    @property
    def changes(self) -> Changes:
        """The keys `added`, `moved`, `removed` and `renamed` by the update that made this run."""
        return self._data.changes

    def _signatures(self) -> "tf.Module":
        from keras_hyperbolic.models.hierarchy.serving import Nodes

        return Nodes.of(self._data)
