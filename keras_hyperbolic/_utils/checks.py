"""Argument checks, in Keras's wording."""

import math
import numbers
import os
from collections.abc import Collection
from typing import Any

MAX_INT32, MAX_INT64, MAX_FLOAT32 = 2**31 - 1, 2**63 - 1, 3.4e38


def invalid(name: str, expected: str, value: Any) -> ValueError:
    return ValueError(
        f"Invalid value for argument `{name}`. Expected {expected}. Received: {name}={value!r}"
    )


def integer(name: str, value: Any, minimum: int = 1, maximum: int = MAX_INT64) -> int:
    if isinstance(value, bool) or not isinstance(value, numbers.Integral) or int(value) < minimum:
        raise invalid(name, f"an integer of at least {minimum}", value)
    if int(value) > maximum:
        raise invalid(name, f"an integer of at most {maximum:,}", value)
    return int(value)


def number(
    name: str, value: Any, low: float = 0.0, high: float = math.inf, *, ends: str = "()"
) -> float:
    """Checks for a number between `low` and `high`; `ends` says which are included."""
    if isinstance(value, numbers.Real) and not isinstance(value, bool):
        if not _fits_float32(value):
            raise invalid(name, "a number that is finite in float32", value)
        x = float(value)
        if low < x < high or (x == low and ends[0] == "[") or (x == high and ends[1] == "]"):
            return x
    raise invalid(name, f"a number in {ends[0]}{low:g}, {high:g}{ends[1]}", value)


def _fits_float32(value: Any) -> bool:
    return bool(abs(value) <= MAX_FLOAT32)  # Unlike `float(value)`, this cannot overflow.


def one_of(name: str, value: Any, options: Collection[Any]) -> Any:
    if value not in tuple(options):
        raise invalid(name, f"one of {tuple(options)}", value)
    return value


def memory(floats: int, what: str, advice: str) -> None:
    """Refuses `what`, if its float32 numbers cannot fit in this machine's memory."""
    if hasattr(os, "sysconf"):
        available = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
        if 4 * floats > available:
            raise ValueError(
                f"{what} need about {4 * floats / 2**30:,.0f} GB, and this machine has "
                f"{available / 2**30:.0f} GB. {advice}"
            )
