"""Writes reference.md from the docstrings: `python docs/make_reference.py`.

Only what this package defines is read, and annotations are left out, so that the page is the same
under every Keras and Python.
"""

import ast
import dataclasses
import functools
import inspect
import itertools
import re
import sys
import textwrap
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

import keras_hyperbolic as kh

PAGE = Path(__file__).with_name("reference.md")
INTRODUCTION = """# Reference

Every public name, after `import keras_hyperbolic as kh`. What a class inherits from Keras is left
out. `python docs/make_reference.py` writes this page from the docstrings, so edit those."""
SAVING_HOOKS = {"from_config", "get_config"}


class Name(NamedTuple):
    prefix: str
    name: str
    module: ModuleType

    @property
    def path(self) -> str:
        return f"{self.prefix}.{self.name}"

    @property
    def value(self) -> Any:
        return getattr(self.module, self.name)

    @property
    def doc(self) -> str:
        return docstring(self.module, self.name)


def public_names(module: ModuleType = kh, prefix: str = "kh") -> Iterator[Name]:
    """A module's own names, and then those of its modules."""
    names = [Name(prefix, name, module) for name in sorted(module.__all__)]
    yield from (name for name in names if not inspect.ismodule(name.value))
    for name in names:
        if inspect.ismodule(name.value):
            yield from public_names(name.value, name.path)


def our_bases(cls: type) -> list[type]:
    return [base for base in cls.__mro__ if base.__module__.startswith(kh.__name__)]


@functools.cache
def written_docstrings(module: str) -> dict[str, str]:
    """By qualified name. The source has those of constants, and none that Python makes up."""

    def within(scope: ast.Module | ast.ClassDef, prefix: str) -> Iterator[tuple[str, str]]:
        for node, following in itertools.pairwise([*scope.body, None]):
            match node, following:
                case ast.ClassDef() | ast.FunctionDef(), _:
                    yield prefix + node.name, ast.get_docstring(node) or ""
                case (
                    ast.Assign([ast.Name(name)]) | ast.AnnAssign(ast.Name(name)),
                    ast.Expr(ast.Constant(str(text))),
                ):
                    yield prefix + name, inspect.cleandoc(text)
            if isinstance(node, ast.ClassDef):
                yield from within(node, f"{prefix}{node.name}.")

    tree = ast.parse(inspect.getsource(sys.modules[module]))
    return {name: text for name, text in within(tree, "") if text}


def docstring(module: ModuleType, name: str) -> str:
    value = getattr(module, name)
    if callable(value):
        return written_docstrings(value.__module__).get(value.__qualname__, "")
    return written_docstrings(module.__name__).get(name, "")


def member_docstring(bases: list[type], name: str) -> str:
    found = (written_docstrings(b.__module__).get(f"{b.__qualname__}.{name}") for b in bases)
    return next(filter(None, found), "")


def signature(name: str, value: Any) -> str:
    """The call, wrapped between its parameters."""
    if inspect.isclass(value):
        makers = (vars(base).get(m) for base in our_bases(value) for m in ("__init__", "__new__"))
        value = next(filter(None, makers), lambda: None)
    given = inspect.signature(value).parameters.values()
    bare = [p.replace(annotation=p.empty) for p in given if p.name not in ("self", "cls", "_cls")]
    text = re.sub(r"<class '[\w.]*\.(\w+)'>", r"\1", str(inspect.Signature(bare)))
    text = name + text.replace("<factory>", "...")
    return textwrap.fill(text, 100, subsequent_indent="    ", break_on_hyphens=False)


def markdown(doc: str) -> Iterator[str]:
    """A docstring's paragraphs, with its sections as lists and its examples fenced."""
    for paragraph in filter(None, doc.split("\n\n")):
        title, _, rest = paragraph.partition("\n")
        if title in ("Args:", "Attributes:", "Returns:", "Raises:"):
            wrapped = r"\n\s*" if title == "Returns:" else r"\n\s+"
            items = re.sub(wrapped, " ", textwrap.dedent(rest)).splitlines()
            yield title
            yield "\n".join("- " + re.sub(r"^([*\w]+):", r"`\1`:", item) for item in items)
        elif title.startswith((">>>", " ")):
            yield f"```text\n{textwrap.dedent(paragraph)}\n```"
        else:
            yield paragraph


def settings(cls: type) -> Iterator[str]:
    """The fields that carry their own help, which the command line shows too."""
    for field in dataclasses.fields(cls) if dataclasses.is_dataclass(cls) else ():
        if "help" in field.metadata:
            yield f"- `{field.name}`: {field.metadata['help']}"


def members(cls: type, public: dict[int, Name]) -> Iterator[str]:
    """A class's methods and properties, but for those that a public base class tells of."""
    bases = our_bases(cls)
    parent = next((base for base in bases[1:] if id(base) in public), None)
    if parent:
        yield f"It also has the members of `{public[id(parent)].path}`."
    own = [base for base in bases if parent is None or base not in parent.__mro__]
    for name in sorted({name for base in own for name in vars(base)} - SAVING_HOOKS):
        from_keras = any(name in vars(base) for base in cls.__mro__ if base not in bases)
        member, doc = inspect.getattr_static(cls, name), member_docstring(own, name)
        if from_keras or name.startswith("_") or (parent and hasattr(parent, name) and not doc):
            continue
        if inspect.isfunction(member) or isinstance(member, classmethod | staticmethod):
            yield f"#### `{cls.__name__}.{name}`"
            yield f"```text\n{signature(name, getattr(cls, name))}\n```"
        elif doc or isinstance(member, property | functools.cached_property):
            yield f"#### `{cls.__name__}.{name}`"
        yield from markdown(doc)


def entry(name: Name, public: dict[int, Name]) -> Iterator[str]:
    value = name.value
    yield f"### `{name.path}`"
    if not callable(value):
        yield f"```text\n{name.name} = {value!r}\n```"
    elif (home := public[id(value)]) != name:
        yield f"The same as [`{home.path}`](#{anchor(home.path)})."
        return
    else:
        yield f"```text\n{signature(name.name, value)}\n```"
    yield from markdown(name.doc)
    if inspect.isclass(value):
        yield "\n".join(settings(value))
        yield from members(value, public)


def anchor(heading: str) -> str:
    return heading.replace(".", "").lower()


def page() -> str:
    names = list(public_names())
    public = {id(name.value): name for name in names}  # Of two names, the module's is the later.
    groups = {prefix: list(group) for prefix, group in itertools.groupby(names, lambda n: n.prefix)}
    parts = [INTRODUCTION, "\n".join(f"- [`{prefix}`](#{anchor(prefix)})" for prefix in groups)]
    for prefix, group in groups.items():
        parts += [f"## `{prefix}`", *markdown(inspect.getdoc(group[0].module) or "")]
        parts += [part for name in group for part in entry(name, public)]
    return "\n\n".join(filter(None, parts)) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8", newline="\n")
