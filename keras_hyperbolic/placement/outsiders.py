"""Made-up texts that belong nowhere in a taxonomy, from which a placer learns to say so."""

import string

import numpy as np

from keras_hyperbolic.placement.features import Encoded
from keras_hyperbolic.placement.texts import Text

_COUNT = 300


def outsiders(
    words: list[str], like: Encoded, rng: np.random.Generator, keeping: float = 1.0
) -> list[Text]:
    """A third are random letters, and the rest random `words`, if there are any.

    They have descriptions as often as the texts that they are `like`, times `keeping`.
    """
    described = keeping * np.mean(like.descriptions != b"")

    def letters() -> str:
        return "".join(rng.choice(list(string.ascii_lowercase), rng.integers(3, 9)))

    def phrase(length: int, gibberish: bool) -> str:
        gibberish = gibberish or not words
        drawn = (letters() if gibberish else words[rng.integers(len(words))] for _ in range(length))
        return " ".join(drawn)

    return [
        Text(
            phrase(int(rng.integers(1, 4)), i % 3 == 0),
            phrase(8 * (rng.random() < described), False),
        )
        for i in range(_COUNT)
    ]
