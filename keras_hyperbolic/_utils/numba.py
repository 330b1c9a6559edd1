"""Loops that Numba compiles."""

import contextlib
from collections.abc import Callable
from typing import Any

import numba

# Sums may be reordered into vector instructions, but a NaN must still show in a loss.
_FAST = {"reassoc", "contract", "arcp", "nsz"}


def compiled(function: Callable[..., Any]) -> Any:
    """Compiles a function on its first call, and caches it beside the source or in the home."""
    dispatcher = numba.njit(function, nogil=True, fastmath=_FAST, error_model="numpy")
    with contextlib.suppress(RuntimeError):  # Neither place can be written to.
        dispatcher.enable_caching()
    return dispatcher
