"""The public face of a run's data."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Generic, TypeVar, overload

import numpy as np

from keras_hyperbolic import plots
from keras_hyperbolic._utils import atomic, checks, outputs
from keras_hyperbolic._utils.typing import Config, History, Ranked, Scores
from keras_hyperbolic.io.files import PathLike
from keras_hyperbolic.io.values import as_text
from keras_hyperbolic.plots.explorer import page, scenes
from keras_hyperbolic.runs import folder as run_folder
from keras_hyperbolic.runs import registry, storage
from keras_hyperbolic.runs.data import RunData, Task
from keras_hyperbolic.vectors import exchange
from keras_hyperbolic.vectors.table import Key, Vectors

if TYPE_CHECKING:
    import keras
    import tensorflow as tf
    from matplotlib.figure import Figure

T = TypeVar("T")
D = TypeVar("D", bound=RunData, covariant=True)

EXPORT_FORMATS = (*exchange.FORMATS, "saved-model")
PLOT_SUFFIXES = (".png", ".svg", ".pdf", ".html")


class Run(Generic[D]):
    """A trained model together with its vectors and its settings.

    The `train_*` functions return a run, and `kh.load` opens a saved one. Each model has a
    subclass that adds its own queries.

    Attributes:
        kind: The model's name: `"hierarchy"`, `"words"`, `"sentences"`, `"jose"` or `"map"`.
    """

    kind: ClassVar[str]
    _data_type: ClassVar[type[RunData]] = RunData
    _tasks: ClassVar[Sequence[Task]] = ()
    _pictures: ClassVar[Mapping[str, Callable[..., "Figure"]]] = {}
    _scene: ClassVar[Callable[..., scenes.Scene]] = staticmethod(
        lambda data: scenes.of_table(data.vectors)
    )

    def __init__(self, data: D) -> None:
        self._data = data

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {self.tables}>"

    @property
    def settings(self) -> Config:
        """Every setting that the run was trained with, by name."""
        return self._data.settings

    @property
    def history(self) -> History:
        """The loss and any other logged value, each as a list with one entry for each epoch."""
        return self._data.history

    @property
    def tables(self) -> dict[str, Vectors]:
        """The run's tables of vectors, by name."""
        return self._data.tables

    @property
    def vectors(self) -> Vectors:
        """The main table, which is the first of `tables`."""
        return self._data.vectors

    @property
    def model(self) -> "keras.Model":
        """The compiled `keras.Model`. Training it further does not change `tables`."""
        return self._data.model.get()

    @property
    def tasks(self) -> list[str]:
        """The names of the tasks that `evaluate` accepts."""
        return sorted(task.name for task in self._tasks)

    @property
    def pictures(self) -> tuple[str, ...]:
        """The kinds of picture that `plot` accepts. The first is the default."""
        return (*self._pictures, "curves")

    def table(self, name: str | None = None) -> Vectors:
        """Returns the table called `name`, or the main table if `name` is `None`."""
        return self.tables[checks.one_of("table", name, self.tables)] if name else self.vectors

    def embed(self, texts: Any, **reading: Any) -> Vectors:
        """Computes a vector for each text.

        Args:
            texts: A string, a list of strings, a dict from ids to strings, or a `Path` to read.
            **reading: The `format`, `columns` and `encoding` of a file, as in training.

        Returns:
            A `Vectors` with the texts' rows in order. A text that gets no vector has a row of
            zeros, and is false in `known`.
        """
        raise NotImplementedError

    def embed_to_file(self, texts: Any, path: PathLike, **reading: Any) -> Vectors:
        """Writes what `embed` returns to an npz file, and returns it too.

        Args:
            texts: As for `embed`.
            path: The file to write. It replaces only a file of this kind.
            **reading: As for `embed`.
        """
        self._data.check_output(path, exchange.NPZ, texts)
        exchange.save_npz(table := self.embed(texts, **reading), path)
        return table

    def as_layer(self, coordinates: str | None = None, name: str | None = None) -> "keras.Layer":
        """Wraps `embed` as a frozen layer, for use in a TensorFlow model of your own.

        Args:
            coordinates: `"ball"` for a tensor of coordinates, or `"polar"` for a
                `(direction, radius)` pair, which stays accurate far from the origin. Defaults to
                `"ball"`, unless some of the run's points are too deep for it in float32.
            name: The layer's name.

        Returns:
            A layer from strings of shape `(...)` to points of shape `(..., dim)`. A text that has
            no vector gives zeros.
        """
        from keras_hyperbolic.layers._points import form_for
        from keras_hyperbolic.runs.layer import RunLayer

        points, manifold = self._embedded().vectors, self._embedded().manifold
        coordinates = coordinates or form_for(manifold, points)
        layer = RunLayer(points.shape[1], coordinates, manifold=manifold, name=name)
        layer._hold(self)
        return layer

    def neighbors(
        self,
        key: Key,
        k: int = 10,
        *,
        table: str | None = None,
        metric: str | None = None,
        relation: str | None = None,
    ) -> Ranked:
        """Finds the keys that are nearest to a key.

        Args:
            key: A node, a word, a document's id or a sentence.
            k: The number of results.
            table: The name of the table to search. By default, the one that has `key`.
            metric: `"distance"` or `"cosine"`. By default, the table's own.
            relation: `"parents"`, `"children"` or `"chain"`, to get those instead of the nearest.

        Returns:
            A list of `(key, value)` pairs, best first. The value is a distance or a cosine.
        """
        key, k = as_text(key, "key"), checks.integer("k", k, maximum=checks.MAX_INT32)
        rows = self.table(table) if table else self._table_for(key)
        if checks.one_of("relation", relation, (None, "parents", "children", "chain")):
            return self._related(key, k, str(relation), rows)
        return rows.most_similar(self._query(key, rows), k, metric)

    def linked(self, key: Key, relation: str | None) -> set[str]:
        """Returns the keys that the input states to be a key's `"parents"` or `"children"`."""
        return set()

    def _embedded(self) -> Vectors:
        """A table in the space in which `embed` answers."""
        return self.vectors

    def _table_for(self, key: str) -> Vectors:
        return self.vectors

    def _related(self, key: str, k: int, relation: str, table: Vectors) -> Ranked:
        return getattr(table, relation)(self._query(key, table), k)

    def _query(self, key: str, table: Vectors) -> str | np.ndarray:
        """The key, or the vector of a text that is no key."""
        return key

    def evaluate(self, task: str, *data: PathLike, **options: Any) -> Scores:
        """Scores the run on a task.

        Args:
            task: One of `tasks`.
            *data: The files that the task needs, which docs/command-line.md lists.
            **options: The files' `columns` and `encoding`.

        Returns:
            A dict of scores by name, which may be nested.
        """
        checks.one_of("task", task, self.tasks)
        score = next(known.score for known in self._tasks if known.name == task)
        return _call(score, task, self._data, *data, **options)

    def plot(self, path: PathLike, kind: str | None = None, **options: Any) -> None:
        """Saves a picture of the run, or an interactive page to explore it in.

        Args:
            path: A file that ends in `.png`, `.svg` or `.pdf`, or in `.html` for the page.
            kind: One of `pictures`. By default, the first.
            **options: For a map of documents, a file of `labels` to colour them by, or the
                number `k` of clusters. For its page, also the `texts` that the run was trained
                on, to show how each document starts.
        """
        if kind is not None:
            checks.one_of("kind", kind, self.pictures)
        suffix = checks.one_of("suffix", Path(path).suffix.lower(), PLOT_SUFFIXES)
        if suffix != ".html":
            self._data.check_output(path, outputs.PICTURE, *options.values())
            kind = kind or self.pictures[0]
            plots.figures.save(
                _call(self._pictures.get(kind, _curves), kind, self._data, **options), path
            )
        elif kind in (None, "disk", "map"):
            self._data.check_output(path, outputs.PAGE, *options.values())
            scene = _call(type(self)._scene, "explorer", self._data, **options)
            page.save(scene, path, self._data.model.folder)
        else:
            raise checks.invalid("suffix", f"a still picture's for {kind!r}, such as .png", suffix)

    def _repr_html_(self) -> str | None:
        """The explorer, which a notebook shows for a run."""
        return page.inline(type(self)._scene(self._data))

    def export(
        self,
        path: PathLike,
        format: str = "saved-model",
        *,
        table: str | None = None,
        coordinates: str = "native",
    ) -> Path:
        """Writes the run as a SavedModel, or one of its tables in a format that other tools read.

        Args:
            path: A folder for `"saved-model"` and `"projector"`, and a file otherwise.
            format: `"saved-model"`, `"npz"`, `"word2vec"`, `"word2vec-binary"` or `"projector"`.
            table: The name of the table to write. By default, the main table.
            coordinates: `"native"`, or for hyperbolic points `"hyperboloid"`. With `"bands"`, an
                npz file also holds what an approximate index needs: see `kh.vectors.Bands`.

        Returns:
            The path that was written. For a SavedModel, that is the next numbered version under
            `path`, as TF Serving expects.
        """
        if checks.one_of("format", format, EXPORT_FORMATS) != "saved-model":
            exchange.save(self.table(table), path, format, coordinates, self._data.sources)
            return Path(path)
        if table is not None or coordinates != "native":
            raise ValueError("A SavedModel holds the whole run: give no table or coordinates.")
        atomic.check_writable(path)
        outputs.check_outside_runs(path)
        from keras_hyperbolic.serving import saved_model

        return saved_model.save(self._signatures(), Path(path))

    def _signatures(self) -> "tf.Module":
        from keras_hyperbolic.serving.table import Table

        return Table(self.vectors)

    def save(self, folder: PathLike, overwrite: bool = False) -> None:
        """Saves the run. If saving fails midway, a run that was in the folder stays whole.

        Args:
            folder: A new or empty folder, or one that holds a run.
            overwrite: Whether to replace a run that is in the folder.
        """
        with run_folder.locked(Path(folder)):
            run_folder.check_output(Path(folder), overwrite)
            storage.write(self._data, self.kind, Path(folder))


R = TypeVar("R", bound=Run[Any])


@overload
def load(folder: PathLike) -> Run[RunData]: ...
@overload
def load(folder: PathLike, kind: type[R]) -> R: ...
def load(folder: PathLike, kind: type[Run[Any]] = Run) -> Run[Any]:
    """Opens a saved run.

    No code in the folder is executed, and Keras is imported only when the run's model is used.

    Args:
        folder: The folder that training or `run.save` wrote.
        kind: The class that the run must have, such as `kh.runs.JoseRun`. Giving it also tells
            a type checker which methods the result has.

    Returns:
        A `HierarchyRun`, `WordRun`, `SentenceRun`, `JoseRun` or `MapRun`.
    """
    run = registry.open_run(Path(folder))
    if not isinstance(run, kind):
        raise ValueError(f"Expected a run of `train {kind.kind}`, but {folder} is of `{run.kind}`.")
    return run


def _curves(data: RunData) -> "Figure":
    return plots.figures.curves(data.history)


def _call(function: Callable[..., T], name: str, /, *arguments: object, **options: object) -> T:
    """Calls `function`, whose docstring tells the user what it takes."""
    try:
        inspect.signature(function).bind(*arguments, **options)
    except TypeError as error:
        raise ValueError(f"{name}: {error}. {inspect.getdoc(function) or ''}".strip()) from None
    return function(*arguments, **options)
