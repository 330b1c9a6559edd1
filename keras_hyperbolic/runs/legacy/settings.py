"""The settings of runs and checkpoints that an earlier release began."""

from keras_hyperbolic._utils.typing import Config
from keras_hyperbolic.text.tokenizer import STORED_MODES


def with_its_tokenizer(settings: Config, version: int) -> Config:
    """Formats 1 and 2 give today's names to tokenizers that have changed since."""
    if version >= 3 or "tokenizer" not in settings:
        return settings
    return settings | {"tokenizer": STORED_MODES.get(mode := settings["tokenizer"], mode)}


def as_it_was_named(given: Config, saved: Config) -> Config:
    """`given` settings, in which a tokenizer's name means what it did when training began."""
    if "tokenizer" in saved and STORED_MODES.get(given.get("tokenizer", "")) == saved["tokenizer"]:
        return given | {"tokenizer": saved["tokenizer"]}
    return given
