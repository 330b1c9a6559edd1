"""The `placer.npz` of formats 2 and 3, of which the labels and the encoder's features are kept."""

import json
import logging
from pathlib import Path
from typing import NamedTuple

import numpy as np

from keras_hyperbolic.runs.folder import reporting_damage

log = logging.getLogger(__name__)

FILE, ENCODER = "placer.npz", "encoder.keras"


class Contents(NamedTuple):
    examples: list[list[str]]
    """Each one's name and description."""
    keys: list[str]
    features: np.ndarray
    texts: list[str] | None
    """What the encoder read for each row of `features`. Format 2 does not list them."""
    subwords: bool
    seed: int

    def by_text(self, unlisted: list[str]) -> dict[str, np.ndarray]:
        """Format 2 has the nodes' and the examples' names, and then their whole texts."""
        return dict(zip(self.texts or unlisted, self.features, strict=True))


def read(path: Path) -> Contents:
    log.info("This run is of an earlier release, so its scorer is fitted again for each command.")
    log.info("`update RUN -o NEW_RUN` stores it in the present form.")
    with reporting_damage(path), np.load(path, allow_pickle=False) as file:
        about = json.loads(file["json"].tobytes())
        features = file["features"] if "texts" in about else file["features"][file["rows"]]
        examples, keys = about["examples"].values()
        stated = about.get("texts"), about.get("subwords", False), about.get("seed", 0)
        return Contents(examples, keys, features, *stated)
