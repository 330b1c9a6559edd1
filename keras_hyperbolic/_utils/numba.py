"""Loops that Numba compiles."""

import contextlib
from collections.abc import Callable
from typing import Any

import numba
from numba.core.caching import FunctionCache

# Sums may be reordered into vector instructions, but a NaN must still show in a loss.
_FAST = {"reassoc", "contract", "arcp", "nsz"}


def compiled(function: Callable[..., Any]) -> Any:
    """Compiles a function on its first call, and caches it beside the source or in the home."""
    # A callee that is not inlined is optimized again in the cache, and then rounds otherwise.
    dispatcher: Any = numba.njit(
        function, nogil=True, fastmath=_FAST, error_model="numpy", forceinline=True
    )
    with contextlib.suppress(RuntimeError):  # Neither place can be written to.
        dispatcher._cache = _Cache(function)
    return dispatcher


class _Cache(FunctionCache):
    """A cache only saves time, so one that is damaged or full stops nothing."""

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        try:
            return super().load_overload(sig, target_context)
        except Exception:  # Unpickling a damaged file may raise anything.
            with contextlib.suppress(OSError):
                self.flush()
            return None

    def save_overload(self, sig: Any, data: Any) -> None:
        with contextlib.suppress(Exception):
            super().save_overload(sig, data)
