"""Which answers can be accepted unseen, by how held-out examples were answered."""

import enum
from typing import NamedTuple

import numpy as np

PRECISION = 0.9

_MARGIN = 1.28  # Standard errors, for a one-sided confidence of 90%.
_BINS, _SAME = 8, 0.999
_TRUSTED = 10  # So many records are taken to be like the labels, as a handful shows little.


class Case(enum.IntEnum):
    """How a held-out example stood to the other labels."""

    NEW = 0
    COPY = 1
    """A near copy of it was among them."""
    UNLABELLED = 2
    """Its class had none."""


class Records(NamedTuple):
    """How some records were answered."""

    probabilities: np.ndarray
    """Those of the first answers."""
    nearness: np.ndarray
    """Each one's similarity to the nearest example."""


class HeldOut(NamedTuple):
    """The first answers to examples that were not learned from."""

    probabilities: np.ndarray
    right: np.ndarray
    nearness: np.ndarray
    cases: np.ndarray

    def precisions(self) -> tuple[np.ndarray, np.ndarray]:
        """The curve for records that are new ones of the labelled classes."""
        return precisions(self.probabilities, self.right, 1.0 * (self.cases == Case.NEW))

    def threshold(self, precision: float, records: Records | None = None) -> float:
        """The least probability to accept for a `precision`, or infinity if none reaches it.

        The `records` are seen in two ways, of which the less favourable counts.
        """
        curves = [self.precisions()]
        if records is not None:
            own = Records(self.probabilities, self.nearness)
            new = records.nearness < _SAME  # The examples themselves say nothing of the others.
            mixtures = map(self._mixed_like, own, (values[new] for values in records))
            curves = [precisions(self.probabilities, self.right, x) for x in mixtures]
        return max(float(x[reached >= precision].min(initial=np.inf)) for x, reached in curves)

    def _mixed_like(self, own: np.ndarray, theirs: np.ndarray) -> np.ndarray:
        """Weights that mix the cases so that their `own` values are spread as `theirs` are.

        The cases' shares are found by expectation and maximization.
        """
        edges = np.quantile(own, np.arange(1, _BINS) / _BINS)
        counts = np.zeros((len(Case), _BINS))
        np.add.at(counts, (self.cases, np.searchsorted(edges, own)), 1)
        sizes = counts.sum(axis=1)
        densities = (counts + 0.1) / (sizes[:, None] + 0.1 * _BINS)
        seen = np.bincount(np.searchsorted(edges, theirs), minlength=_BINS)
        seen, shares = seen + _TRUSTED * densities[Case.NEW], 1.0 * (sizes > 0)
        for _ in range(200):
            shares = shares * (densities @ (seen / (shares @ densities)))
            shares /= shares.sum()
        return (shares / np.maximum(sizes, 1))[self.cases]

    def __str__(self) -> str:
        new = self.cases == Case.NEW
        share = np.mean(self.probabilities[new] >= self.threshold(PRECISION))
        return (
            f"Held-out accuracy: {self.right[new].mean():.1%} of {new.sum():,} examples; "
            f"{share:.1%} can be accepted at {PRECISION:.0%} precision"
        )


def precisions(
    probabilities: np.ndarray, right: np.ndarray, weights: np.ndarray, margin: float = _MARGIN
) -> tuple[np.ndarray, np.ndarray]:
    """Each threshold, and Wilson's lower bound on the precision of the answers above it."""
    kept = weights > 1e-9
    thresholds, places = np.unique(-probabilities[kept], return_inverse=True)
    total, hits, squares = (
        np.bincount(places, x[kept]).cumsum() for x in (weights, weights * right, weights**2)
    )
    count, share = total**2 / squares, np.minimum(hits / total, 1)
    error = np.sqrt(count * share * (1 - share) + margin**2 / 4)
    return -thresholds, (count * share + margin**2 / 2 - margin * error) / (count + margin**2)
