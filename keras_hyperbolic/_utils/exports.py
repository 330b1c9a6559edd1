"""Public names, which load on first use so that `--help` answers at once."""

import ast
import importlib
import sys
from collections.abc import Callable
from pathlib import Path


def from_stub(
    package: str, file: str
) -> tuple[Callable[[str], object], Callable[[], list[str]], list[str]]:
    """A package's `__getattr__`, `__dir__` and `__all__`, from the imports in its `.pyi` file."""
    stub = ast.parse(Path(file).with_suffix(".pyi").read_bytes())
    imports = [node for node in stub.body if isinstance(node, ast.ImportFrom)]
    sources = {alias.name: node for node in imports for alias in node.names}

    def get(name: str) -> object:
        if name not in sources:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        node = sources[name]
        module = importlib.import_module("." * node.level + (node.module or name), package)
        value = getattr(module, name) if node.module else module
        setattr(sys.modules[package], name, value)
        return value

    return get, lambda: sorted(sources), sorted(sources)
