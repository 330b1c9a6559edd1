"""A growing array in a temporary file."""

import tempfile
import weakref
from typing import Any

import numpy as np

from keras_hyperbolic._utils import atomic


class DiskArray:
    """Rows appended to an unnamed file under `TMPDIR`, which no crash can leave behind."""

    def __init__(self, dtype: Any) -> None:
        self.dtype = np.dtype(dtype)
        self._file = tempfile.TemporaryFile()  # noqa: SIM115 (it lives as long as this object)
        self._size = 0
        weakref.finalize(self, self._file.close)

    def __len__(self) -> int:
        return self._size

    def append(self, rows: np.ndarray) -> None:
        self._file.seek(0, 2)
        with atomic.naming_temporary():
            self._file.write(np.ascontiguousarray(rows, self.dtype).data)
            self._file.flush()
        self._size += len(rows)

    def __getitem__(self, index: slice | np.ndarray) -> np.ndarray:
        if not self._size:
            return np.zeros(0, self.dtype)[index]
        # Mapped for this read alone, so that the pages read do not add up in resident memory.
        rows = np.asarray(np.memmap(self._file, self.dtype, "r", shape=self._size))
        return rows[index].copy() if isinstance(index, slice) else rows.take(index)
