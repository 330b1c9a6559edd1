"""A sampler's batches for the back ends that have no tf.data."""

from collections.abc import Callable, Iterator
from typing import Any

import keras


class Batches(keras.utils.PyDataset):
    """An epoch of `count` batches, of which `chunk_at(step)` draws some that start with `step`.

    The epoch starts at the step that `position` returns, or else where the last one ended.
    """

    sampler: Any

    def __init__(
        self, chunk_at: Callable[[int], list[Any]], count: int, position: Callable[[], int] | None
    ) -> None:
        super().__init__()
        self._chunk_at, self._count, self._position = chunk_at, count, position
        self._start = self._first = position() if position else 0
        self._chunk: list[Any] = []
        self._finished = False

    def __len__(self) -> int:
        return self._count

    def __getitem__(self, index: int) -> Any:
        step = self._start + range(self._count)[index]
        if not 0 <= step - self._first < len(self._chunk):
            self._first, self._chunk = step, self._chunk_at(step)
        self._finished |= index == self._count - 1
        return self._chunk[step - self._first]

    def __iter__(self) -> Iterator[Any]:
        self.on_epoch_begin()
        return (self[index] for index in range(self._count))

    def on_epoch_begin(self) -> None:
        # Keras also begins epochs that it leaves after a look at their first batch.
        after = self._start + self._count * self._finished
        self._start, self._finished = self._position() if self._position else after, False
