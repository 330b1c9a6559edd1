"""The words that tell most of a topic, or of a document."""

import dataclasses
import functools
import itertools
import math
import re
from collections.abc import Collection, Iterable

import numpy as np

from keras_hyperbolic.data.corpus import Corpus
from keras_hyperbolic.data.vocabulary import Vocabulary
from keras_hyperbolic.text.stop_words import ENGLISH

WORDS = 8
"""How many words name a topic, and how many a run keeps for each document."""

_UNSPACED = re.compile("[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u309f\u3400-\u9fff]")
_KATAKANA_PAIR = re.compile("[\u30a1-\u30fc]{2}")
_CANDIDATES = 40
_USUALLY = 0.6
_LONGEST = 8  # Pairs in one word.


@dataclasses.dataclass(frozen=True)
class Namer:
    vocabulary: Vocabulary
    keywords: np.ndarray
    """A row for each of the first words. Its length along a direction is how well it names that."""
    neighbours: np.ndarray | None = None
    """For each pair of characters, the pair that usually precedes it and follows it, or -1."""

    def name(self, directions: np.ndarray, avoid: Collection[str] = ()) -> list[str]:
        """At least one word. Several directions, the parts of one topic, take turns."""
        lists = []
        for scores in np.atleast_2d(directions) @ self.keywords.T:
            scores = scores * self.worth[: len(scores)]
            count = min(_CANDIDATES, len(scores))
            best = np.argpartition(-scores, count - 1)[:count]
            best = best[np.argsort(-scores[best], kind="stable")]
            lists.append(self.spell([best[0], *best[1:][scores[best[1:]] > 0]]))
        words = dict.fromkeys(filter(None, itertools.chain(*itertools.zip_longest(*lists))))
        return ([word for word in words if word not in avoid] or list(words))[:WORDS]

    def spell(self, ids: Iterable[int]) -> list[str]:
        """The words. A pair of characters is filled out to the word that it is mostly part of."""
        words = [self._grown(i) for i in ids if i >= 0]
        parts = {x for x in words if _UNSPACED.match(x) and any(x in y and x != y for y in words)}
        return list(dict.fromkeys(word for word in words if word not in parts))

    def _grown(self, start: int) -> str:
        words, seen = self.vocabulary.words, {start}
        text = words[start]
        if self.neighbours is None:
            return text
        for end in (0, 1):
            pair = self.neighbours[start, end]
            while pair >= 0 and pair not in seen and len(seen) < _LONGEST:
                seen.add(pair)
                unit = self._pairs[words[pair]][end]
                text, pair = text + unit if end else unit + text, self.neighbours[pair, end]
        return text

    def neighbours_in(self, corpus: Corpus) -> np.ndarray | None:
        """Finds `neighbours`. The pairs in a text are two tokens apart, as in `ab b bc`."""
        from scipy import sparse

        if not self._pairs:
            return None
        size = len(self.vocabulary)
        halves = np.full((size + 1, 2), -1)
        halves[self.vocabulary.ids(list(self._pairs))] = [
            self.vocabulary.ids(pair) for pair in self._pairs.values()
        ]
        follows, counts = sparse.csr_array((size, size)), np.zeros(size + 1)
        for ids, _ in corpus.chunks():
            overlap = (halves[ids[:-2], 1] == ids[1:-1]) & (halves[ids[2:], 0] == ids[1:-1])
            entries = np.ones(overlap.sum()), (ids[:-2][overlap], ids[2:][overlap])
            follows += sparse.csr_array(entries, (size, size))
            counts += np.bincount(ids, minlength=size + 1)
        found, together = np.full((size, 2), -1, np.int32), follows.tocoo()
        for end, (own, other) in enumerate([together.coords[::-1], together.coords]):
            usual = together.data > _USUALLY * counts[own]
            found[own[usual], end] = other[usual]
        return found

    @functools.cached_property
    def _pairs(self) -> dict[str, tuple[str, str]]:
        """The tokens that are two others side by side."""
        unspaced = filter(_UNSPACED.match, self.vocabulary.words)
        cuts = ((word, (word[:i], word[i:])) for word in unspaced for i in range(1, len(word)))
        return {word: x for word, x in cuts if all(half in self.vocabulary for half in x)}

    @functools.cached_property
    def worth(self) -> np.ndarray:
        """How fit each token is to be shown, from 0 to 1.

        Function words and numbers are not. A pair of characters is as far as the two keep together,
        which those on either side of a break between words do not.
        """
        counts = dict(zip(self.vocabulary.words, self.vocabulary.counts.tolist(), strict=True))
        pairs = self._pairs

        def of(word: str) -> float:
            if _KATAKANA_PAIR.fullmatch(word):  # The whole word is a token too.
                return 0.0
            if word in pairs:
                return math.sqrt(counts[word] / max(1, min(counts[x] for x in pairs[word])))
            return float(
                not (word in ENGLISH or word.isdigit() or (pairs and _UNSPACED.match(word)))
            )

        return np.array(list(map(of, self.vocabulary.words)))


def telling_words(
    corpus: Corpus, documents: np.ndarray, keywords: np.ndarray, worth: np.ndarray
) -> np.ndarray:
    """`[documents, WORDS]` ids of the words in each that point most along it, padded with -1."""
    ids = np.full((len(corpus), WORDS), -1, np.int32)
    plain, documents = worth == 0, documents.astype(np.float32)
    keywords = (keywords * np.where(plain, 1, worth)[:, None]).astype(np.float32)
    for rows, bags in corpus._bags(np.dtype(np.float32)):
        bags.sum_duplicates()
        for row, (start, end) in enumerate(itertools.pairwise(bags.indptr), rows.start):
            if start < end and ids[row, 0] < 0:  # A very long document comes in parts.
                words = bags.indices[start:end]
                scores = keywords[words] @ documents[row] * np.sqrt(bags.data[start:end])
                best = np.lexsort((-scores, plain[words]))[:WORDS]
                best = best[plain[words[best]] == plain[words[best[0]]]]
                ids[row, : len(best)] = words[best]
    return ids
