"""Keeps glibc from handing XLA's scratch memory back to the kernel after every step."""

import ctypes
import os
import platform

_TRIM_THRESHOLD, _TOP_PAD, _MMAP_MAX = -1, -2, -4  # From malloc.h.


def keep_freed_memory() -> None:
    """This holds for the whole process, so only the command calls it, and it yields to the user."""
    tuned = any(name.startswith(("MALLOC_", "GLIBC_TUNABLES")) for name in os.environ)
    if platform.libc_ver()[0] == "glibc" and not tuned:
        for option, value in {_MMAP_MAX: 0, _TOP_PAD: 64 << 20, _TRIM_THRESHOLD: 256 << 20}.items():
            ctypes.CDLL(None).mallopt(option, value)
