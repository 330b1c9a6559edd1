"""Made-up texts that belong nowhere in a taxonomy, from which a placer learns to say so."""

import string

import numpy as np

from keras_hyperbolic.placement.texts import Text


def outsiders(
    words: list[str], count: int, described: float, rng: np.random.Generator
) -> list[Text]:
    """A third are random letters, and the rest random `words`. A share of them is `described`."""

    def letters() -> str:
        return "".join(rng.choice(list(string.ascii_lowercase), rng.integers(3, 9)))

    def phrase(length: int, gibberish: bool) -> str:
        drawn = (letters() if gibberish else words[rng.integers(len(words))] for _ in range(length))
        return " ".join(drawn)

    return [
        Text(
            phrase(int(rng.integers(1, 4)), i % 3 == 0),
            phrase(8 * (rng.random() < described), False),
        )
        for i in range(count)
    ]
