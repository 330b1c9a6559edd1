"""The public names. After a change to them, `python tests/test_public_api.py` lists them."""

import importlib
import inspect
import pkgutil
from pathlib import Path

import keras

import keras_hyperbolic as kh
from keras_hyperbolic._keras import registration
from keras_hyperbolic.cli import arguments

LISTING = Path(__file__).with_name("public_api.txt")
AT_ONCE = ("keras_hyperbolic.geometry", "keras_hyperbolic.manifolds")  # They need no stand-in.
KERAS_HOOKS = {"build", "call", "update_step"} | set(dir(keras.Model))


def signature(function):
    found = inspect.signature(function)
    bare = [p.replace(annotation=p.empty) for p in found.parameters.values() if p.name != "self"]
    return str(found.replace(parameters=bare, return_annotation=found.empty))


def members(cls, name):
    inherited = KERAS_HOOKS if hasattr(cls, "get_config") else set(dir(tuple)) - {"index"}
    ours = (base for base in cls.__mro__ if base.__module__.startswith("keras_hyperbolic"))
    for member in sorted({member for base in ours for member in vars(base)} - inherited):
        if not member.startswith("_"):
            value = getattr(cls, member)
            yield f"{name}.{member}{signature(value) if callable(value) else ''}"


def names(module, prefix):
    for name in sorted(module.__all__):
        value, path = getattr(module, name), f"{prefix}.{name}"
        if inspect.ismodule(value):
            yield from names(value, path)
        else:
            yield path + (signature(value) if callable(value) else "")
            if inspect.isclass(value) and module is not kh and not name.endswith("Settings"):
                yield from members(value, path)


def flags(parser):
    found = (action.option_strings or [action.metavar] for action in parser._actions[1:])
    yield " ".join([parser.prog, *(flag for spellings in found for flag in spellings)])
    for action in parser._actions:
        for sub in action.choices.values() if isinstance(action.choices, dict) else ():
            yield from flags(sub)


def listing():
    return [*names(kh, "kh"), *flags(arguments.parser())]


def test_the_public_names_and_signatures_are_those_listed():
    assert listing() == LISTING.read_text().splitlines()


def test_every_saved_class_can_be_found_before_its_module_is_imported():
    for module in pkgutil.walk_packages(kh.__path__, "keras_hyperbolic."):
        importlib.import_module(module.name)
    registered = {
        cls.__name__: cls
        for name, cls in keras.saving.get_custom_objects().items()
        if name.startswith("keras_hyperbolic>") and not cls.__module__.startswith(AT_ONCE)
    }
    assert registered == {
        name: getattr(importlib.import_module(f"keras_hyperbolic.{module}"), name)
        for name, module in registration.saved_classes().items()
    }


if __name__ == "__main__":
    LISTING.write_text("\n".join(listing()) + "\n")
