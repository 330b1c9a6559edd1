"""Settings, each declared once: as a field with its default, its check and its description.

The command line's flags, the `train_*` keywords and the builders' defaults all come from these.
"""

import dataclasses
import difflib
import functools
import inspect
import json
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, ClassVar, Self, TypeVar

from keras_hyperbolic._utils import checks
from keras_hyperbolic._utils.typing import Config
from keras_hyperbolic.manifolds import Product
from keras_hyperbolic.manifolds.base import MANIFOLDS, Geometry, get_manifold
from keras_hyperbolic.text import tokenizer

T = TypeVar("T")

MAX_STEPS = 10**8


# These return `Any`, as `dataclasses.field` does, so that a setting keeps its declared type.
def _field(
    default: object, kind: type, help: str, check: Callable[..., object], **more: object
) -> Any:
    return dataclasses.field(
        default=default, metadata={"type": kind, "help": help, "check": check, **more}
    )


def count(default: int | None, help: str, minimum: int = 1, maximum: int = checks.MAX_INT32) -> Any:
    check = functools.partial(checks.integer, minimum=minimum, maximum=maximum)
    return _field(default, int, help, check)


def number(default: float | None, help: str, high: float = float("inf"), ends: str = "()") -> Any:
    return _field(default, float, help, functools.partial(checks.number, high=high, ends=ends))


def choice(default: str | None, help: str, *options: str) -> Any:
    check = functools.partial(checks.one_of, options=options)
    return _field(default, str, help, check, choices=options)


def tokens(default: str, help: str) -> Any:
    """The tokenizer. Training that an earlier release began goes on with that one's."""
    return _field(
        default, str, help, lambda _, mode: tokenizer.check_mode(mode), choices=tokenizer.MODES
    )


def space() -> Any:
    """A manifold's name, or its config, which is what a `Manifold` object is kept as."""
    return _field("poincare", str, "the space to embed in", _check_space, choices=MANIFOLDS.keys())


def _check_space(name: str, value: Geometry) -> str | Config:
    manifold = get_manifold(value)
    if isinstance(value, str):
        return value
    if isinstance(manifold, Product):  # Its own config would tie it to its factors' weights.
        factors = [[_check_space(name, factor), dim] for factor, dim in manifold.factors]
        return {"name": manifold.name, "factors": factors}
    return {"name": manifold.name} | manifold.get_config()


def switch(default: bool | None, help: str) -> Any:
    return _field(default, bool, help, functools.partial(checks.one_of, options=(False, True)))


def text(default: str | None, help: str, or_function: bool = False) -> Any:
    def check(name: str, value: object) -> object:
        return value if or_function and callable(value) else _check_text(name, value)

    return _field(default, str, help, check)


def _check_text(name: str, value: object) -> str | list[str]:
    if isinstance(value, list | tuple | set | frozenset):
        items = [str(item) for item in value]
        return items if isinstance(value, list | tuple) else sorted(items)
    if isinstance(value, str) or hasattr(value, "__fspath__"):
        return str(value)
    raise checks.invalid(name, "a string", value)


@dataclasses.dataclass(frozen=True, kw_only=True)
class Settings:
    """The settings that every recipe has."""

    presets: ClassVar[Mapping[str, Config]] = {}
    _legacy_defaults: ClassVar[Config] = {}
    """For settings that are newer than some checkpoints, the values that those were trained by."""

    seed: int = count(
        0, "the seed of the initial weights and of every batch", minimum=0, maximum=2**59
    )
    encoding: str | None = text(None, "the input's encoding, if it is detected wrongly")
    sheet: str | None = text(None, "the sheet of a workbook, or several with commas between them")

    def __post_init__(self) -> None:
        for field in dataclasses.fields(self):
            value = getattr(self, field.name)
            if value is not None or not (field.default is None or "None" in str(field.type)):
                object.__setattr__(self, field.name, field.metadata["check"](field.name, value))
        floats, names = self._step_floats()
        flags = " or ".join("--" + name.replace("_", "-") for name in names)
        # A step holds them several times over: rows, points, gradients and optimizer state.
        checks.memory(8 * floats, "Steps with these settings", f"Lower {flags}.")

    def _step_floats(self) -> tuple[int, Sequence[str]]:
        """About how many numbers a step looks up and compares, and the settings that say so."""
        return 0, ()

    @classmethod
    def make(cls, preset: str | None = None, **values: Any) -> Self:
        """The defaults, overridden by a preset, overridden by `values`."""
        names = [field.name for field in dataclasses.fields(cls)]
        for name in sorted(values.keys() - names):
            near = difflib.get_close_matches(name, names, n=1)
            hint = f"Did you mean `{near[0]}`?" if near else f"Expected one of {names}."
            raise ValueError(f"Unknown setting `{name}`. {hint}")
        base = cls.presets[checks.one_of("preset", preset, cls.presets)] if preset else {}
        return cls(**{**base, **values})

    @classmethod
    def of(cls, arguments: Mapping[str, Any], but: Sequence[str] = ()) -> Self:
        """The settings among a builder's or a dataset's arguments, checked."""
        names = {field.name for field in dataclasses.fields(cls)}.difference(but)
        return cls(**{name: value for name, value in arguments.items() if name in names})

    def call(self, function: Callable[..., T], data: object, **overrides: object) -> T:
        """Calls a builder or a reader on `data`, with each setting that it has an argument for."""
        names = vars(self).keys() & inspect.signature(function).parameters
        return function(data, **{name: getattr(self, name) for name in names} | overrides)

    def as_config(self) -> Config:
        """The settings by name, as a run stores them."""
        return dict(vars(self))

    def _as_read(self, **actual: Any) -> Self:
        """These settings with the `actual` ones of an input that was read before."""
        for field in dataclasses.fields(self):
            value = getattr(self, field.name)
            if field.name in actual and value not in (field.default, actual[field.name]):
                raise checks.invalid(field.name, "its default, as the input is read", value)
        return dataclasses.replace(self, **actual)


def read_settings(path: Path | None) -> Config:
    """The settings in a JSON file, such as `tune` writes."""
    try:
        values = {} if path is None else json.loads(path.read_bytes())
    except ValueError as error:
        raise ValueError(f"{path} is not JSON: {error}") from None
    if not isinstance(values, dict):
        raise ValueError(f"{path}: expected a JSON object of settings.")
    return values
