"""What the workers of a cluster compute together, where each holds a part of the input."""

from typing import Any

import numpy as np

from keras_hyperbolic.data.sampler import WHOLE


class Workers:
    """One process by itself, for which there is nothing to combine.

    In a cluster every worker must make the same calls, in the same order.
    """

    share = WHOLE

    def __repr__(self) -> str:
        return f"{type(self).__name__}()"

    def sum(self, values: Any) -> np.ndarray:
        """The sum of each worker's `values`."""
        return np.asarray(values)

    def gather(self, value: Any) -> list[Any]:
        """Each worker's `value`, which is anything that JSON holds."""
        return [value]

    def joined(self, rows: np.ndarray) -> np.ndarray:
        """The first worker gets all workers' rows, taken in turns. Any other keeps its own."""
        return rows


ALONE = Workers()
