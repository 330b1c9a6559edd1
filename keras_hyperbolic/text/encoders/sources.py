"""Finds a pretrained encoder by what a user calls it."""

import dataclasses
import re
from pathlib import Path

from keras_hyperbolic._utils import atomic, extras
from keras_hyperbolic.text.encoders import ENGLISH, hugging_face, presets
from keras_hyperbolic.text.encoders.contents import Contents
from keras_hyperbolic.text.encoders.repository import Repository

_PRESET = re.compile(r"kaggle://.+|[a-z0-9.]+(_[a-z0-9.]+)+")


def read(source: str) -> Contents:
    """Reads `hf://OWNER/NAME`, a keras-hub preset or a folder, with any `?prompt=TEXT` after it."""
    name, prompted, prompt = source.partition("?prompt=")
    contents = _read(name)
    if not prompted:
        return contents
    return dataclasses.replace(contents, about=dataclasses.replace(contents.about, prompt=prompt))


def _read(name: str) -> Contents:
    is_preset = not Path(name).exists() and bool(_PRESET.fullmatch(name))
    try:
        if is_preset:
            return presets.from_preset(name)
        if not (name.startswith("hf://") or Path(name).is_dir()):
            raise ValueError(
                f"expected a folder, a keras-hub preset or hf://OWNER/NAME, such as {ENGLISH}"
            )
        repository = Repository(name)
        if is_preset := "class_name" in repository.json("config.json"):
            return presets.from_preset(name)
        return hugging_face.read(repository)
    except ImportError as error:
        hint = "install keras-hub" if is_preset else extras.install_hint("pretrained")
        raise ImportError(f"Cannot load the encoder {name!r} ({error}): {hint}.") from error
    except Exception as error:  # Each hub's client has errors of its own.
        if full := atomic.lack_of_room(error):
            raise OSError(f"There is no room for the encoder {name!r}: {full}") from None
        # The hub's client tells a refusal as a missing file, with the hub's answer as its cause.
        cause = error.__cause__ if isinstance(error, FileNotFoundError) else None
        reason = " ".join(str(cause or error).split()).rstrip(".")
        raise ValueError(f"Cannot load the encoder {name!r}: {reason}.") from error
