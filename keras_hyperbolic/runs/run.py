"""What all runs share."""

import inspect
import json
import shutil
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple, Self, TypeVar

import numpy as np

from keras_hyperbolic import _atomic, _checks, serving
from keras_hyperbolic._typing import History, Ranked, Scores
from keras_hyperbolic.io.files import PathLike
from keras_hyperbolic.io.values import as_text
from keras_hyperbolic.plots import figures
from keras_hyperbolic.plots.explorer import page, scenes
from keras_hyperbolic.runs import folder as run_folder
from keras_hyperbolic.runs.checksums import StoredFile
from keras_hyperbolic.vectors import exchange
from keras_hyperbolic.vectors.table import Key, Vectors

if TYPE_CHECKING:
    import keras
    import tensorflow as tf
    from matplotlib.figure import Figure

T = TypeVar("T")

EXPORT_FORMATS = ("npz", "word2vec", "word2vec-binary", "projector", "saved-model")
PLOT_SUFFIXES = (".png", ".svg", ".pdf", ".html")


class Task(NamedTuple):
    """An evaluation: `score(run, *files)`, whose docstring tells the user what to give."""

    name: str
    score: Callable[..., Scores]
    files: str = ""
    """Its files, as the command line's help shows them."""


class Run:
    """A trained model with its vectors.

    Attributes:
        kind: `"hierarchy"`, `"words"`, `"sentences"` or `"jose"`.
        settings: Every setting that it was trained with.
        tables: Its `Vectors`, by name. The first is also `vectors`.
        history: The loss, and any other logs, by epoch.
    """

    kind: ClassVar[str]
    pictures: ClassVar[tuple[str, ...]] = ("curves",)
    _tasks: ClassVar[Sequence[Task]] = ()

    def __init__(
        self,
        settings: Mapping[str, Any],
        tables: Mapping[str, Vectors],
        history: History,
        model: "keras.Model | StoredFile",
        data: Mapping[str, Any],
    ) -> None:
        self.settings, self.tables, self.history = dict(settings), dict(tables), dict(history)
        self._model = model  # The model, or the file to load it from when it is first needed.
        self._data = dict(data)  # What the kind of run stores besides: arrays and JSON values.
        self._prepare()

    def _prepare(self) -> None:
        """Whatever the kind of run adds to its tables, be they trained or loaded."""

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {self.tables}>"

    @property
    def vectors(self) -> Vectors:
        """The first of `tables`."""
        return next(iter(self.tables.values()))

    @property
    def model(self) -> "keras.Model":
        """The compiled `keras.Model`. Further training does not change `tables`."""
        if isinstance(self._model, StoredFile):
            import keras

            with run_folder.reporting_damage(path := unchanged(self._model)):
                self._model = keras.saving.load_model(path, safe_mode=True)
        return self._model

    def table(self, name: str | None = None) -> Vectors:
        """One of `tables`, by default the first."""
        return self.tables[_checks.one_of("table", name, self.tables)] if name else self.vectors

    def embed(self, texts: Any, **reading: Any) -> Vectors:
        """Vectors for a string, a list of them or a `Path`, in order. Unknown rows are zero."""
        raise NotImplementedError

    def as_layer(self, coordinates: str = "ball", name: str | None = None) -> "keras.Layer":
        """`embed` as a frozen layer, from strings `[...]` to points `[..., dim]`, for TensorFlow.

        A text with no vector gives zeros. With `coordinates="polar"`, a point of the ball is a
        `(direction, radius)` pair, which stays accurate far from the origin.
        """
        from keras_hyperbolic.runs.layer import RunLayer

        dim, manifold = self.vectors.vectors.shape[1], self.vectors.manifold
        layer = RunLayer(dim, coordinates, manifold=manifold, name=name)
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
        """The `k` nearest `(key, value)`, or else the `"parents"`, `"children"` or `"chain"`."""
        key, k = as_text(key, "key"), _checks.integer("k", k, maximum=_checks.MAX_INT32)
        rows = self.table(table) if table else self._table_for(key)
        if _checks.one_of("relation", relation, (None, "parents", "children", "chain")):
            return self._related(key, k, str(relation), rows)
        return rows.most_similar(self._query(key, rows), k, metric)

    def _linked(self, key: str, relation: str | None) -> set[str]:
        """The keys that the run's input states to be in a relation to `key`."""
        return set()

    def _table_for(self, key: str) -> Vectors:
        return self.vectors

    def _related(self, key: str, k: int, relation: str, table: Vectors) -> Ranked:
        return getattr(table, relation)(self._query(key, table), k)

    def _query(self, key: str, table: Vectors) -> str | np.ndarray:
        """The key, or the vector of a text that is no key."""
        return key

    def evaluate(self, task: str, *data: PathLike, **options: Any) -> Scores:
        """Scores the run on one of its `tasks`, with the files that the task needs."""
        _checks.one_of("task", task, self.tasks)
        score = next(known.score for known in self._tasks if known.name == task)
        return _call(score, task, self, *data, **options)

    @property
    def tasks(self) -> list[str]:
        """What `evaluate` can score."""
        return sorted(task.name for task in self._tasks)

    def plot(self, path: PathLike, kind: str | None = None, **options: Any) -> None:
        """Saves one of the run's `pictures`, by default the first, or as HTML the explorer."""
        if kind is not None:
            _checks.one_of("kind", kind, self.pictures)
        suffix = _checks.one_of("suffix", Path(path).suffix.lower(), PLOT_SUFFIXES)
        _atomic.check_file(path)
        if suffix != ".html":
            kind = kind or self.pictures[0]
            figures.save(_call(getattr(self, f"_plot_{kind}"), kind, **options), path)
        elif kind in (None, "disk", "map"):
            page.save(_call(self._scene, "explorer", **options), path)
        else:
            raise _checks.invalid("suffix", f"a still picture's for {kind!r}, such as .png", suffix)

    def _repr_html_(self) -> str:
        """The explorer, which a notebook shows for a run."""
        return page.inline(self._scene())

    def _scene(self) -> scenes.Scene:
        return scenes.of_table(self.vectors)

    def _plot_curves(self) -> "Figure":
        return figures.curves(self.history)

    def export(
        self,
        path: PathLike,
        format: str = "saved-model",
        *,
        table: str | None = None,
        coordinates: str = "native",
    ) -> Path:
        """Writes a table in one of `EXPORT_FORMATS`, or the model for TF Serving.

        Returns what was written: for `"saved-model"`, the next numbered folder under `path`.
        """
        _checks.one_of("format", format, EXPORT_FORMATS)
        if format == "saved-model":
            if table is not None or coordinates != "native":
                raise ValueError("A SavedModel holds the whole run: give no table or coordinates.")
            _atomic.check_writable(path)
            return serving.save(self._signatures(), Path(path))
        if format == "projector":
            _atomic.check_writable(path)
            exchange.save_projector(self.table(table), path, coordinates)
            return Path(path)
        _atomic.check_file(path)
        if format == "npz":
            exchange.save_npz(self.table(table), path, coordinates)
        else:
            exchange.save_word2vec(self.table(table), path, format != "word2vec", coordinates)
        return Path(path)

    def _signatures(self) -> "tf.Module":
        return serving.Table(self.vectors)

    def save(self, folder: PathLike, overwrite: bool = False) -> None:
        """Writes the run to `folder`. If that fails midway, an earlier run there stays whole."""
        with run_folder.locked(Path(folder)):
            run_folder.check_output(Path(folder), overwrite)
            self._write(Path(folder))

    @classmethod
    def _from_stored(cls, stored: run_folder.Stored) -> Self:
        folder, manifest, files = stored
        with run_folder.reporting_damage(folder):
            described = json.loads(files["data.json"].path.read_bytes())
            with np.load(files["tables.npz"].path, allow_pickle=False) as file:
                arrays = dict(file)
            tables = {
                name: Vectors(
                    vectors=arrays.pop(f"{name}.vectors"),
                    known=arrays.pop(f"{name}.known"),
                    **fields,
                )
                for name, fields in described["tables"].items()
            }
            model, data = files["model.keras"], arrays | described["values"]
            run = cls(manifest["settings"], tables, manifest["history"], model, data)
        run._stored_as(files)
        return run

    def _write(self, folder: Path) -> None:
        manifest = {"kind": self.kind, "settings": self.settings, "history": self.history}
        self._stored_as(run_folder.write(folder, manifest, self._writers()).files)

    def _stored_as(self, files: Mapping[str, StoredFile]) -> None:
        """What is not loaded yet comes from these files, as those before may be gone now."""
        if isinstance(self._model, StoredFile):
            self._model = files["model.keras"]

    def _writers(self) -> dict[str, Callable[[Path], object]]:
        arrays = {name: x for name, x in self._data.items() if isinstance(x, np.ndarray)}
        values = {name: x for name, x in self._data.items() if name not in arrays}
        described = {}
        for name, table in self.tables.items():
            arrays |= {f"{name}.vectors": table.vectors, f"{name}.known": table.known}
            described[name] = {
                f: getattr(table, f) for f in ("keys", "geometry", "metric", "names")
            }
        text = json.dumps({"tables": described, "values": values})
        return {
            "tables.npz": lambda path: np.savez(path, allow_pickle=False, **arrays),
            "data.json": lambda path: path.write_text(text),
            "model.keras": self._write_model,
        }

    def _write_model(self, path: Path) -> None:
        if isinstance(self._model, StoredFile):
            shutil.copyfile(unchanged(self._model), path)
        else:
            self._model.save(path)


def unchanged(model: StoredFile) -> Path:
    """The file of a loaded run's model, unless that would now belong to other tables."""
    try:
        return model.verified()
    except ValueError:
        raise ValueError(
            f"{model.path} has changed or gone since its run was loaded. Load the run again."
        ) from None


def _call(method: Callable[..., T], name: str, /, *arguments: object, **options: object) -> T:
    """Calls `method`, whose docstring tells the user what it takes."""
    try:
        inspect.signature(method).bind(*arguments, **options)
    except TypeError as error:
        raise ValueError(f"{name}: {error}. {inspect.getdoc(method) or ''}".strip()) from None
    return method(*arguments, **options)
