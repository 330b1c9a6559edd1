"""Plain Python values out of bytes, tensors, and NumPy's and pandas's scalars."""

import sys

import numpy as np

from keras_hyperbolic._utils import checks


def unwrap(value: object, name: str) -> object:
    """What a scalar holds: a `str` for bytes, and `None` for a missing value such as NaN.

    >>> [unwrap(value, "x") for value in (np.array(b"caf\\xc3\\xa9"), np.nan, [1])]
    ['café', None, [1]]
    """
    if hasattr(value, "__array__") and (array := np.asarray(value)).ndim == 0:
        value = array[()]
    if isinstance(value, bytes | bytearray):
        try:
            return value.decode()
        except UnicodeDecodeError:
            raise checks.invalid(name, "text, or bytes in UTF-8", value[:60]) from None
    if isinstance(value, str):
        return str(value)
    return None if _is_missing(value) else value


def _is_missing(value: object) -> bool:
    if isinstance(value, float | np.floating):
        return bool(np.isnan(value))
    pandas = sys.modules.get("pandas")  # Nothing is pandas's unless the caller imported it.
    return pandas is not None and (value is pandas.NA or value is pandas.NaT)


def as_text(value: object, name: str) -> str:
    """A scalar as text. In a data frame an id may be the float `7.0`, and a missing one NaN."""
    if type(value) is str:
        return value
    value = unwrap(value, name)
    if isinstance(value, float | np.floating) and value.is_integer():
        return str(int(value))
    # A tuple may name a node, as in NetworkX.
    if hasattr(value, "__len__") and not isinstance(value, str | tuple):
        raise checks.invalid(name, "one string or number", value)
    return "" if value is None else str(value)
