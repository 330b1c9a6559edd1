"""Finds an encoder by what a user calls it."""

import re
from collections.abc import Sequence
from pathlib import Path

from keras_hyperbolic._utils import atomic, extras
from keras_hyperbolic.text.encoders import ENGLISH, MULTILINGUAL, hugging_face, keras_hub
from keras_hyperbolic.text.encoders.base import Encoder
from keras_hyperbolic.text.encoders.simple import Custom, Function, Subwords

_PRESET = re.compile(r"kaggle://.+|[a-z0-9.]+(_[a-z0-9.]+)+")


def load(name: str | Function, texts: Sequence[str]) -> Encoder:
    """The encoder for a taxonomy's `texts`, unless it cannot be run or cannot read them."""
    if callable(name):
        return Custom(name)
    if name == "text":
        return Subwords(texts)
    encoder, sample = pretrained(name), texts[:: 1 + len(texts) // 2000]
    unread = [text for text, x in zip(sample, encoder.covers(sample).unread, strict=True) if x]
    if 4 * len(unread) > len(sample):
        other = MULTILINGUAL if name != MULTILINGUAL else "text"
        raise ValueError(
            f"The encoder {name!r} cannot read {len(unread) / len(sample):.0%} of the names and "
            f"examples, such as {unread[0][:60]!r}. Give --encoder {other}."
        )
    return encoder


def pretrained(name: str) -> Encoder:
    """Loads `hf://OWNER/NAME`, a keras-hub preset, or a folder in the layout of either."""
    is_preset = not Path(name).exists() and bool(_PRESET.fullmatch(name))
    try:
        if is_preset:
            return keras_hub.from_preset(name)
        if not (name.startswith("hf://") or Path(name).is_dir()):
            raise ValueError(
                "expected 'table', 'text', a folder, a keras-hub preset or hf://OWNER/NAME, such "
                f"as {ENGLISH}"
            )
        repository = hugging_face.Repository(name)
        if "class_name" in repository.json("config.json"):
            is_preset = True
            return keras_hub.from_preset(name)
        return hugging_face.read(repository)
    except ImportError as error:
        hint = "install keras-hub" if is_preset else extras.install_hint("pretrained")
        raise ImportError(f"Cannot load the encoder {name!r} ({error}): {hint}.") from error
    except Exception as error:  # Each hub's client has errors of its own.
        if full := atomic.lack_of_room(error):
            raise OSError(f"There is no room for the encoder {name!r}: {full}") from None
        reason = str(error).strip().partition("\n")[0][:300].rstrip(".")
        raise ValueError(f"Cannot load the encoder {name!r}: {reason}.") from error
