"""The arrays of a checkpoint that an earlier release wrote."""

from collections.abc import Sequence

from keras_hyperbolic._utils.typing import Config, Shape


def for_variables(arrays: Config, identity: Config, shapes: Sequence[Shape]) -> Config:
    """Up to 0.2.0, `--encoder text` trained weights of its own beside the table. These are left."""
    if identity.get("encoder") != "text" or arrays["arr_0"].ndim != 1:
        return arrays
    stored = (arrays[f"arr_{i}"] for i in range(1, len(arrays) - 1))
    kept = (next((x for x in stored if x.shape == tuple(shape)), None) for shape in shapes)
    return {"keras_hyperbolic": None} | {f"arr_{i}": x for i, x in enumerate(kept) if x is not None}
