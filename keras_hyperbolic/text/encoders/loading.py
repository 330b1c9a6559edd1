"""Chooses the encoder for placing texts."""

from collections.abc import Sequence

from keras_hyperbolic.text.encoders import MULTILINGUAL, sources
from keras_hyperbolic.text.encoders.base import Encoder
from keras_hyperbolic.text.encoders.pretrained import Pretrained
from keras_hyperbolic.text.encoders.simple import Custom, Function, Subwords


def load(name: str | Function, texts: Sequence[str]) -> Encoder:
    """The encoder for a taxonomy's `texts`, unless it cannot be run or cannot read them."""
    if callable(name):
        return Custom(name)
    return Subwords(texts) if name == "text" else able_to_read(name, texts)


def able_to_read(name: str, texts: Sequence[str]) -> Pretrained:
    encoder, sample = pretrained(name), texts[:: 1 + len(texts) // 2000]
    unread = [text for text, x in zip(sample, encoder.covers(sample).unread, strict=True) if x]
    if 4 * len(unread) > len(sample):
        other = MULTILINGUAL if name != MULTILINGUAL else "text"
        raise ValueError(
            f"The encoder {name!r} cannot read {len(unread) / len(sample):.0%} of the texts, "
            f"such as {unread[0][:60]!r}. Give --encoder {other}."
        )
    return encoder


def pretrained(name: str) -> Pretrained:
    return Pretrained(sources.read(name))
