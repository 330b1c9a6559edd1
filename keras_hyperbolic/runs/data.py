"""What a run holds. Tasks, pictures, exports and serving are functions over this data."""

import dataclasses
import functools
import shutil
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol, runtime_checkable

import numpy as np

from keras_hyperbolic._utils import outputs
from keras_hyperbolic._utils.typing import Config, History, Scores
from keras_hyperbolic.data.corpus import Corpus
from keras_hyperbolic.data.vocabulary import Vocabulary
from keras_hyperbolic.io.files import PathLike
from keras_hyperbolic.runs.checksums import StoredFile, unchanged
from keras_hyperbolic.runs.folder import reporting_damage
from keras_hyperbolic.vectors.table import Vectors

if TYPE_CHECKING:
    import keras

Writers = dict[str, Callable[[Path], object]]
"""For each of some files, by name, a function that writes it to a path."""


class Task(NamedTuple):
    """An evaluation: `score(data, *files)`, whose docstring tells the user what to give."""

    name: str
    score: Callable[..., Scores]
    files: str = ""
    """Its files, as the command line's help shows them."""


@runtime_checkable
class Part(Protocol):
    """A field that has files of its own in the run folder, and is loaded when first needed."""

    def writers(self) -> Writers: ...

    def found_in(self, files: Mapping[str, StoredFile]) -> None:
        """Takes note of the run's files, after loading and after each save."""


class StoredModel:
    """A Keras model in memory, or the file from which `get` loads it."""

    def __init__(self, model: "keras.Model | None" = None) -> None:
        self._model = model
        self.folder: Path | None = None  # That of its run, once it has one.

    def get(self) -> "keras.Model":
        if self._model is None:
            import keras

            with reporting_damage(path := unchanged(self._file)):
                self._model = keras.saving.load_model(path, safe_mode=True)
        return self._model

    def writers(self) -> Writers:
        if self._model is None:
            return {"model.keras": functools.partial(shutil.copyfile, unchanged(self._file))}
        return {"model.keras": self._model.save}

    def found_in(self, files: Mapping[str, StoredFile]) -> None:
        self._file = files["model.keras"]
        self.folder = self._file.path.parent.parent


@dataclasses.dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class RunData:
    """The data that every run has. Each model adds its own fields in a subclass.

    A field is saved under its name if it is an array, a dict of arrays, a JSON value or a `Part`.
    Any other type needs `to_fields` and `from_fields`. A new field needs a default, which the
    runs of earlier releases then get.
    """

    settings: Config
    tables: dict[str, Vectors]
    model: StoredModel = dataclasses.field(default_factory=StoredModel)
    history: History = dataclasses.field(default_factory=dict)
    identity: Config = dataclasses.field(default_factory=dict)
    """The settings and the facts about the input that `resume` compares."""
    sources: Sequence[str] = ()
    """The marks of the files that it was trained on, which no output may replace."""

    @property
    def vectors(self) -> Vectors:
        return next(iter(self.tables.values()))

    def check_output(self, path: PathLike, kind: outputs.Kind, *inputs: object) -> None:
        """Raises unless a command over this run and `inputs` may write a `kind` at `path`."""
        outputs.check(path, kind, inputs, self.sources)

    def to_fields(self) -> Config:
        """The fields by name, in types that can be saved."""
        return {field.name: getattr(self, field.name) for field in dataclasses.fields(self)}

    @classmethod
    def from_fields(cls, fields: Config) -> "RunData":
        """The inverse of `to_fields`."""
        return cls(**fields)


@dataclasses.dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class TextData(RunData):
    """The data of a run that has a table of `words`."""

    counts: np.ndarray
    """How often each word occurs in the corpus."""

    @functools.cached_property
    def vocabulary(self) -> Vocabulary:
        return Vocabulary(self.tables["words"].keys, self.counts)

    def read(self, texts: Any, **reading: Any) -> Corpus:
        """New texts, tokenized and numbered as in training."""
        texts = [texts] if isinstance(texts, str) else texts
        return Corpus.read(
            texts, tokenizer=self.settings["tokenizer"], vocabulary=self.vocabulary, **reading
        )
