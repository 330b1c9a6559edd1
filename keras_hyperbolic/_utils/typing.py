"""Names for the types that several packages share."""

from collections.abc import Mapping
from typing import Any

Tensor = Any
"""A NumPy array or any back end's tensor. They share operations, but no class."""
Point = Any
"""A manifold's working form of a point: a `Tensor`, or a tuple of them."""
Shape = tuple[Any, ...]
"""A tensor's sizes, some of them `None`; or for a tuple of tensors, a tuple of shapes."""
Config = dict[str, Any]
"""Arguments or settings by name, as JSON holds them."""
Scores = dict[str, Any]
"""An evaluation's figures by name, which may be nested."""
History = Mapping[str, list[float]]
Ranked = list[tuple[str, float]]
"""Keys, best first, each with its distance or score."""
