"""A pretrained encoder as plain data."""

import dataclasses
import json
from collections.abc import Mapping
from typing import Self

import numpy as np

from keras_hyperbolic._utils.typing import Config


@dataclasses.dataclass(frozen=True)
class Description:
    """All of an encoder but its weights."""

    vocabulary: list[str]
    unknown: int
    """The id of the unknown token; and next, of those before and after a text."""
    start: int
    end: int
    length: int
    """The most tokens that are read, with those two."""
    transformer: Config
    word_piece: Config | None
    """The options of WordPiece, or `None` for SentencePiece."""
    prompt: str = ""
    from_0_2: bool = False
    """Whether it reads as 0.2.0 did: 1,000 characters, with `CamelCase` as words."""


@dataclasses.dataclass(frozen=True, eq=False, repr=False)
class Contents:
    about: Description
    weights: Mapping[str, np.ndarray]
    sentencepiece: bytes = b""

    def arrays(self) -> dict[str, np.ndarray]:
        texts = {"json": json.dumps(vars(self.about)).encode(), "sentencepiece": self.sentencepiece}
        arrays = {name: np.frombuffer(text, np.uint8) for name, text in texts.items()}
        return {**arrays, **self.weights}

    @classmethod
    def of_arrays(cls, arrays: dict[str, np.ndarray]) -> Self:
        about = Description(**json.loads(arrays.pop("json").tobytes()))
        sentencepiece = arrays.pop("sentencepiece").tobytes()
        return cls(about, arrays, sentencepiece)
