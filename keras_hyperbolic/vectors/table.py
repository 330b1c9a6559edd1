"""Vectors by name."""

import functools
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from keras_hyperbolic._utils import checks
from keras_hyperbolic._utils.typing import Ranked
from keras_hyperbolic.data.keys import KeyIndex, is_key, keys_in, warn_unanswered
from keras_hyperbolic.manifolds import Sphere
from keras_hyperbolic.manifolds.base import Geometry, get_manifold
from keras_hyperbolic.manifolds.hyperbolic import Hyperbolic
from keras_hyperbolic.vectors import coordinates, entailment, search

Key = str | int | np.integer
Query = Key | Sequence[Key] | np.ndarray
Excluded = Key | Iterable[Key] | Sequence[Iterable[Key]]
METRICS = ("distance", "cosine")


class Vectors:
    """A table of vectors, with the queries that gensim's users know.

    A query is a key, a list of keys, a vector or a matrix. One item gives one answer, and several
    give a list or an array of answers, not one for their mean. An integer is a key, and a vector
    has floats. A key may be given by one of its `names`, and in another letter case. Searches are
    exact, and run in bounded memory; in a list of keys, an unknown one gets an empty answer.

    Args:
        keys: A distinct string for each row.
        vectors: `[rows, dim]`: ball coordinates, unit rows, or plain vectors.
        geometry: `"poincare"`, `"sphere"`, `"euclidean"`, or a manifold.
        metric: How `most_similar` ranks by default: `"distance"` in the geometry, or `"cosine"`.
        names: Other names for some keys. One that a single key has finds its row.
        known: Which rows have a vector. The others are zero, and no search returns them.
        links: `(child, parent)` rows that are known, which `parents` and `children` give first.

    >>> table = Vectors(["root", "a", "b"], [[0, 0], [0.5, 0], [0, 0.8]])
    >>> [key for key, distance in table.most_similar("a")]
    ['root', 'b']
    """

    def __init__(
        self,
        keys: Sequence[str],
        vectors: ArrayLike,
        geometry: Geometry = "poincare",
        *,
        metric: str | None = None,
        names: Mapping[str, Sequence[str]] | None = None,
        known: ArrayLike | None = None,
        links: ArrayLike = (),
    ) -> None:
        self.keys = tuple(keys)
        self.manifold = get_manifold(geometry)
        self.vectors, self.geometry = (
            coordinates.checked(self.manifold, vectors),
            self.manifold.name,
        )
        usual = "cosine" if isinstance(self.manifold, Sphere) else "distance"
        self.metric = checks.one_of("metric", metric or usual, METRICS)
        self.names = names or {}
        self.known = np.ones(len(self.keys), bool) if known is None else np.asarray(known, bool)
        if not len(self.keys) == len(self.vectors) == len(self.known):
            raise ValueError(
                f"Expected {len(self.keys)} vectors, one a key. Received: {len(self.vectors)}"
            )
        self.links = np.asarray(links, int).reshape(-1, 2)
        if ((self.links < 0) | (self.links >= len(self))).any():
            raise checks.invalid("links", f"row numbers under {len(self)}", links)
        self.key_index = KeyIndex(self.keys, self.names)
        self._indexes: dict[bool, search.Index] = {}

    @functools.cached_property
    def unit_ball(self) -> np.ndarray | None:
        """The rows in the Poincaré ball of curvature -1, or `None` if they are not hyperbolic."""
        space = self.manifold
        return space.to_unit_ball(self.vectors) if isinstance(space, Hyperbolic) else None

    def __len__(self) -> int:
        return len(self.keys)

    def __repr__(self) -> str:
        return f"<Vectors: {len(self):,} x {self.vectors.shape[1]}, {self.geometry}>"

    def __contains__(self, key: object) -> bool:
        return (row := self.key_index.get(key)) is not None and bool(self.known[row])

    def __iter__(self) -> Iterator[str]:
        return iter(self.keys)

    def __getitem__(self, keys: Key | Iterable[Key]) -> np.ndarray:
        if is_key(keys) or not isinstance(keys, Iterable):
            return self.vectors[self.key_index[keys]].copy()
        return self.vectors[np.array([self.key_index[key] for key in keys], int)]

    def most_similar(
        self, query: Query, topn: int = 10, metric: str | None = None, *, exclude: Excluded = ()
    ) -> Any:
        """The `topn` nearest `(key, value)`, without the key asked about.

        The value is the distance, or with `metric="cosine"` the cosine similarity. `exclude` has
        more keys to leave out: for all queries, or a list of them for each.
        """
        checks.integer("topn", topn)
        cosine = checks.one_of("metric", metric or self.metric, METRICS) == "cosine"

        def find(points: np.ndarray, own: list[int]) -> Iterator[Ranked]:
            left_out = self._left_out(own, exclude)
            needed = topn + max(map(len, left_out), default=0)
            rows, values = self._index(cosine).nearest(points, needed)
            rows, values = self._searched[rows], np.cos(values) if cosine else values
            for rs, vs, out in zip(rows.tolist(), values.tolist(), left_out, strict=True):
                ranked = zip(rs, vs, strict=True)
                yield [(self.keys[row], value) for row, value in ranked if row not in out][:topn]

        return self._answers(query, find)

    def _left_out(self, own: list[int], exclude: Excluded) -> list[set[int]]:
        """For each query, the rows that may not answer it."""
        items: list[Any] = [exclude]
        if isinstance(exclude, Iterable) and not is_key(exclude):
            items = list(exclude)
        if all(map(is_key, items)):
            shared = {self.key_index[key] for key in items}
            return [shared | {row} for row in own]
        if len(items) != len(own) or any(map(is_key, items)):
            raise checks.invalid("exclude", f"keys, or {len(own)} lists of them", exclude)
        return [{row, *(self.key_index[key] for key in items[i])} for i, row in enumerate(own)]

    def distance(self, a: Query, b: Query) -> Any:
        """The distance in the table's geometry. On the sphere that is the angle."""
        return coordinates.distance(self.manifold, self._resolve(a)[0], self._resolve(b)[0])

    def similarity(self, a: Query, b: Query) -> Any:
        """The cosine of the angle between vectors."""
        return np.cos(coordinates.distance(Sphere(), self._resolve(a)[0], self._resolve(b)[0]))

    def norm(self, query: Query) -> Any:
        """The Euclidean length."""
        return np.linalg.norm(self._resolve(query)[0], axis=-1)

    def radius(self, query: Query) -> Any:
        """The distance from the origin, in the table's geometry."""
        return coordinates.radius(self.manifold, self._resolve(query)[0])

    def by_radius(self, keys: Sequence[str] | None = None) -> Ranked:
        """`(key, radius)` for `keys` or for all, from the most general to the most specific."""
        keys = [self.keys[row] for row in self._searched] if keys is None else keys
        return sorted(zip(keys, self.radius(keys).tolist(), strict=True), key=lambda item: item[1])

    def is_a(self, a: Query, b: Query, score: str = "paper") -> Any:
        """How strongly `a` is a kind of `b`, by `"paper"`, `"detour"` or `"radius-cosine"`."""
        formula = entailment.SCORES[checks.one_of("score", score, entailment.SCORES)]
        return formula(
            *(coordinates.in_unit_ball(self.manifold, self._resolve(query)[0]) for query in (a, b))
        )

    def parents(self, query: Query, topn: int = 5) -> Any:
        """The likeliest parents, as `(key, distance)`: those in `links`, then by the geometry."""
        return self._relatives(entailment.parents, self.links, query, topn)

    def children(self, query: Query, topn: int = 5) -> Any:
        """The likeliest children, as `(key, distance)`: those in `links`, then by the geometry."""
        # The links give all of a key's children, so no more are worth a long search.
        stated = len(self.links) and (is_key(query) or keys_in(query) is not None)
        guess = entailment.nearest_deeper if stated else entailment.children
        return self._relatives(guess, self.links[:, ::-1], query, topn)

    def chain(self, query: str | np.ndarray, length: int = 6) -> Ranked:
        """`(key, radius)` of ever more specific rows, each the nearest by cosine to the last."""
        point, radii = self._resolve(query)[0], self.radius(self.vectors)
        if point.size > self.vectors.shape[1]:
            raise checks.invalid("query", "one key or one vector", query)
        found: Ranked = []
        while len(found) < checks.integer("length", length):
            deeper = np.flatnonzero((radii > self.radius(point)) & self.known)
            if not len(deeper):
                break
            row = deeper[np.argmax(self.similarity(point, self.vectors[deeper]))]
            point = self.vectors[row]
            found.append((self.keys[row], float(radii[row])))
        return found

    def _relatives(
        self, guess: entailment.Guess, links: np.ndarray, query: Query, topn: int
    ) -> Ranked | list[Ranked]:
        checks.integer("topn", topn)

        def find(points: np.ndarray, own: list[int]) -> Iterator[Ranked]:
            guesses: Iterable[np.ndarray] = np.zeros((len(points), 0), int)
            if self.unit_ball is not None or not len(links):
                guesses = guess(self._ball, coordinates.in_unit_ball(self.manifold, points), topn)
            for point, itself, guessed in zip(points, own, guesses, strict=True):
                linked = links[links[:, 0] == itself, 1]
                rows = np.append(linked, self._searched[guessed])
                distances = coordinates.distance(self.manifold, point, self.vectors[rows])
                order = np.argsort(distances[: len(linked)], kind="stable")[:topn]
                order = np.append(order, np.arange(len(linked), len(rows)))
                ranked = dict(zip(rows[order].tolist(), distances[order].tolist(), strict=True))
                yield [(self.keys[row], distance) for row, distance in ranked.items()][:topn]

        return self._answers(query, find)

    def _answers(
        self, query: Query, find: Callable[[np.ndarray, list[int]], Iterable[Ranked]]
    ) -> Ranked | list[Ranked]:
        """What `find` gives for each point of a query, and its own row."""
        if is_key(query) or (keys := keys_in(query)) is None:
            points, own = self._resolve(query)
            answers = list(find(np.atleast_2d(points), own))
            return answers if points.ndim == 2 else answers[0]
        own = [self.key_index[key] if key in self else -1 for key in keys]
        if unknown := [key for key, row in zip(keys, own, strict=True) if row < 0]:
            warn_unanswered(unknown, self.key_index)
        found = zip(own, find(self.vectors[own], own), strict=True)
        return [ranked if row >= 0 else [] for row, ranked in found]

    @functools.cached_property
    def _searched(self) -> np.ndarray:
        return np.flatnonzero(self.known)

    def _searched_vectors(self) -> np.ndarray:
        if not self.known.any():
            raise ValueError("The table has no known vector to search.")
        return self.vectors[self._searched]

    def _index(self, cosine: bool) -> search.Index:
        if cosine not in self._indexes:
            manifold = Sphere() if cosine else self.manifold
            self._indexes[cosine] = search.index_of(manifold, self._searched_vectors())
        return self._indexes[cosine]

    @functools.cached_property
    def _ball(self) -> entailment.Ball:
        return entailment.Ball(coordinates.in_unit_ball(self.manifold, self._searched_vectors()))

    def _resolve(self, query: Query) -> tuple[np.ndarray, list[int]]:
        """The query's points, and for each its own row, or -1."""
        one = is_key(query)
        if (keys := [query] if one else keys_in(query)) is not None:
            rows = [self.key_index[key] for key in keys]
            if not self.known[rows].all():
                key = keys[int(np.argmin(self.known[rows]))]
                raise ValueError(f"{key!r} has no vector, as it has no known word.")
            return self.vectors[rows[0] if one else rows], rows
        points = np.asarray(query, float)
        if points.shape[-1:] != self.vectors.shape[1:]:
            raise checks.invalid(
                "query", f"vectors of {self.vectors.shape[1]} numbers", points.shape
            )
        return points, [-1] * len(coordinates.checked(self.manifold, np.atleast_2d(points)))
