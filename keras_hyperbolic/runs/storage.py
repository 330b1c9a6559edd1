"""A run's data to and from the files of its folder."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from keras_hyperbolic._utils.typing import Config
from keras_hyperbolic.manifolds.base import get_manifold
from keras_hyperbolic.manifolds.learning import describe
from keras_hyperbolic.runs import folder as run_folder
from keras_hyperbolic.runs.data import Part, RunData, Writers
from keras_hyperbolic.runs.legacy.settings import with_its_tokenizer
from keras_hyperbolic.vectors.table import Vectors


def write(data: RunData, kind: str, folder: Path) -> None:
    """Saves `data`. The caller holds the folder's lock, and has checked it as an output."""
    manifest = {"kind": kind, "settings": data.settings, "history": data.history}
    _tell_parts(data, run_folder.write(folder, manifest, writers(data)))


def writers(data: RunData) -> Writers:
    arrays: dict[str, Any] = {}
    files: Writers = {}
    values, tables = {}, {}
    for name, table in data.tables.items():
        arrays |= {f"{name}.vectors": table.vectors, f"{name}.known": table.known}
        tables[name] = {field: getattr(table, field) for field in ("keys", "metric", "names")}
        tables[name]["geometry"] = describe(table.manifold)  # Formats 1 and 2 have only its name.
    for name, value in data.to_fields().items():
        if isinstance(value, Part):
            files |= value.writers()
        elif isinstance(value, np.ndarray):
            arrays[name] = value
        elif isinstance(value, Mapping) and isinstance(next(iter(value.values()), 0), np.ndarray):
            arrays |= {f"{name}.{key}": array for key, array in value.items()}
        elif name not in ("settings", "tables", "history"):
            values[name] = value
    text = json.dumps({"tables": tables, "values": values}, default=dict)
    return files | {
        "tables.npz": lambda path: np.savez(path, **arrays),
        "data.json": lambda path: path.write_text(text),
    }


def read(data_type: type[RunData], stored: run_folder.Stored) -> RunData:
    with run_folder.reporting_damage(stored.folder):
        described = _described(stored)
        spaces = [table["geometry"] for table in described["tables"].values()]
    for space in spaces:
        get_manifold(space)  # One that has not been imported is no damage.
    with run_folder.reporting_damage(stored.folder):
        with np.load(stored.files["tables.npz"].path, allow_pickle=False) as file:
            arrays = dict(file)
        fields = described["values"] | {
            key: stored.manifest[key] for key in ("settings", "history")
        }
        fields["settings"] = with_its_tokenizer(
            fields["settings"], stored.manifest["format_version"]
        )
        fields["tables"] = {
            name: Vectors(
                vectors=arrays.pop(f"{name}.vectors"), known=arrays.pop(f"{name}.known"), **table
            )
            for name, table in described["tables"].items()
        }
        for name, array in arrays.items():
            group, _, key = name.rpartition(".")
            (fields.setdefault(group, {}) if group else fields)[key] = array
        data = data_type.from_fields(fields)
        _tell_parts(data, stored)
    return data


def identity(stored: run_folder.Stored) -> Config:
    """A stored run's `identity`, without reading its arrays."""
    with run_folder.reporting_damage(stored.folder):
        return _described(stored)["values"].get("identity", {})


def _described(stored: run_folder.Stored) -> Config:
    return json.loads(stored.files["data.json"].path.read_bytes())


def _tell_parts(data: RunData, stored: run_folder.Stored) -> None:
    for value in vars(data).values():
        if isinstance(value, Part):
            value.found_in(stored.files)
