"""Writes signatures as a SavedModel, in the layout that TF Serving watches."""

from pathlib import Path

import tensorflow as tf

from keras_hyperbolic._utils import atomic


def save(module: tf.Module, folder: Path) -> Path:
    """Saves `module.signatures()` as the next numbered version under `folder`, and returns that."""
    root = tf.Module()
    root.parts = module
    signatures = {
        name: tf.function(function, autograph=False).get_concrete_function(**inputs)
        for name, (function, inputs) in module.signatures().items()
    }
    with atomic.locked(folder), atomic.replacing(target := _next_version(folder)) as draft:
        try:
            tf.saved_model.save(root, str(draft), signatures)
        except tf.errors.OpError as error:
            raise OSError(f"Cannot write {target}: {error.message}") from None
    return target


def _next_version(folder: Path) -> Path:
    versions = [int(p.name) for p in folder.glob("*") if p.name.isascii() and p.name.isdecimal()]
    return folder / str(max(versions, default=0) + 1)
