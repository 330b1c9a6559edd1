"""Gives a `train_*` function the signature and the descriptions of its settings."""

import dataclasses
import inspect
import textwrap
from collections.abc import Callable
from typing import Any, TypeVar

from keras_hyperbolic.training import train as training
from keras_hyperbolic.training.recipe import Recipe

F = TypeVar("F", bound=Callable[..., Any])

_OPTIONS = {
    "overwrite": "whether to replace a run that is in `output`",
    "resume": "whether to go on from the checkpoint in `output`, if there is one",
    "strategy": 'a `tf.distribute.Strategy`, or `"mirrored"`, `"multi-worker"` or `"tpu"`',
    "callbacks": "more Keras callbacks for `fit`",
    "verbose": "whether to show progress on standard error",
    "checkpoint_seconds": "the time between two checkpoints",
    "sync_every": "after how many steps several workers merge; 1 gives synchronous steps",
}


def documented(recipe: type[Recipe[Any, Any]]) -> Callable[[F], F]:
    """Spells out `**settings`, for `help`, a notebook's completion and the reference."""
    options, presets = inspect.signature(training.train).parameters, recipe.settings_type.presets
    keywords: dict[str, tuple[object, str]] = {}
    keywords["preset"] = None, f"a named set of settings{_choices(presets)}"
    for field in dataclasses.fields(recipe.settings_type):
        text = field.metadata["help"] + _choices(field.metadata.get("choices", ()))
        text += ", or a `kh.manifolds.Manifold`" * (field.name == "geometry")
        keywords[field.name] = field.default, text
    keywords |= {name: (options[name].default, text) for name, text in _OPTIONS.items()}

    def spell_out(train: Any) -> Any:
        signature = inspect.signature(train)
        *parameters, _ = signature.parameters.values()
        lines = []
        for name, (default, text) in keywords.items():
            if name not in signature.parameters:
                parameters.append(
                    inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=default)
                )
            line = f"{name}: {text[0].upper()}{text[1:]}."
            lines += textwrap.wrap(line, 96, initial_indent=" " * 4, subsequent_indent=" " * 8)
        train.__signature__ = signature.replace(parameters=parameters)
        before, returns, after = (inspect.getdoc(train) or "").partition("\n\nReturns:")
        train.__doc__ = (
            "\n".join([before.partition("\n    **settings")[0], *lines]) + returns + after
        )
        return train

    return spell_out


def _choices(options: Any) -> str:
    return f" ({', '.join(f'`{option!r}`' for option in options)})" if options else ""
