"""What a hierarchy run holds."""

import dataclasses
import functools
from typing import TYPE_CHECKING, Any

import numpy as np

from keras_hyperbolic._utils.typing import Config
from keras_hyperbolic.data.hierarchy import Hierarchy
from keras_hyperbolic.manifolds.learning import frozen
from keras_hyperbolic.models.hierarchy.changes import Changes
from keras_hyperbolic.placement.stored import StoredPlacer
from keras_hyperbolic.runs.data import RunData, StoredModel
from keras_hyperbolic.text.encoders import ENGLISH
from keras_hyperbolic.vectors.table import Vectors

if TYPE_CHECKING:
    from keras_hyperbolic.models.ranking import RankingModel
    from keras_hyperbolic.placement.placer import Placer
    from keras_hyperbolic.placement.serving import Placing

# The table holds the hierarchy's keys and names.
_HIERARCHY_FIELDS = [
    f.name for f in dataclasses.fields(Hierarchy) if f.name not in ("keys", "names")
]


@dataclasses.dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class HierarchyData(RunData):
    hierarchy: Hierarchy
    """What training saw, which is without the edges in `held_out`."""
    held_out: np.ndarray
    changes: Changes = dataclasses.field(default_factory=Changes)
    stored_placer: StoredPlacer = dataclasses.field(default_factory=StoredPlacer)

    def __post_init__(self) -> None:
        # Where edges are held out, a node's nearest stated ancestor may not be its parent.
        if self.hierarchy.directed and not len(self.held_out):
            for table in self.tables.values():
                table.links = self.hierarchy.stated_links

    @classmethod
    def of(cls, model: "RankingModel", hierarchy: Hierarchy, **fields: Any) -> "HierarchyData":
        points, manifold = model.points(len(hierarchy)), frozen(model.encoder.manifold)
        tables = {"nodes": Vectors(hierarchy.keys, points, manifold, names=hierarchy.names)}
        placer = fields["stored_placer"].get(hierarchy, fields["settings"])
        if placer is not None and placer.head is not None:
            points = placer.head(placer.name_features()).numpy()
            options: Config = {"names": hierarchy.names, "metric": tables["nodes"].metric}
            tables["names"] = Vectors(hierarchy.keys, points, placer.head.manifold, **options)
        return cls(tables=tables, model=StoredModel(model), hierarchy=hierarchy, **fields)

    @property
    def embedded(self) -> Vectors:
        """The nodes in the space in which `embed` answers, which is the head's if there is one."""
        return self.tables.get("names", self.vectors)

    @functools.cached_property
    def whole(self) -> Hierarchy:
        """The hierarchy as it was given, with any held-out edges."""
        return self.hierarchy._joined(self.held_out) if len(self.held_out) else self.hierarchy

    @property
    def placer(self) -> "Placer | None":
        """What places texts, in a run with an encoder."""
        return self.stored_placer.get(self.hierarchy, self.settings)

    def needed_placer(self) -> "Placer":
        if self.placer is None:
            raise ValueError(
                f"This run has no encoder to place texts with. Train one with --encoder {ENGLISH}."
            )
        return self.placer

    @functools.cached_property
    def placing(self) -> "Placing | None":
        """The placer in ops that a server runs."""
        from keras_hyperbolic.placement.serving import Placing

        return None if self.placer is None else Placing(self.placer)

    @property
    def takes_new_texts(self) -> bool:
        """Whether a text that is no node's has a point and parents."""
        return "names" in self.tables or self.settings["encoder"] == "text"

    @functools.cached_property
    def old_names(self) -> Any:
        """What gives a new name its point in a run of an earlier release."""
        from keras_hyperbolic.runs.legacy import names

        if self.placing is not None:
            return names.Blended(self.vectors, self.placing.likeliest)
        return names.Learned(self.vectors, self.model.get(), self.hierarchy.sizes > 1)

    def without_training_text(self) -> "HierarchyData":
        return self._unlabelled

    @functools.cached_property
    def _unlabelled(self) -> "HierarchyData":
        """It learns from the taxonomy's links instead, once however often a model is saved."""
        if not self.takes_new_texts:
            return dataclasses.replace(self, stored_placer=StoredPlacer())
        # An earlier release's run has no head, and finds a new name's point by the examples.
        if (placer := self.placer) is None or placer.head is None or not placer.examples:
            return self
        return dataclasses.replace(self, stored_placer=StoredPlacer(placer.without_examples()))

    def to_fields(self) -> Config:
        fields = super().to_fields() | {"changes": self.changes._asdict()}
        hierarchy = fields.pop("hierarchy")
        return fields | {name: getattr(hierarchy, name) for name in _HIERARCHY_FIELDS}

    @classmethod
    def from_fields(cls, fields: Config) -> "HierarchyData":
        nodes = fields["tables"]["nodes"]
        own = {name: fields.pop(name) for name in _HIERARCHY_FIELDS if name in fields}
        fields["hierarchy"] = Hierarchy(nodes.keys, names=nodes.names, **own)
        fields["changes"] = _changes(fields.get("changes", {}))
        return cls(**fields)


def _changes(stored: Config) -> Changes:
    keys = (tuple(stored.get(field, ())) for field in ("added", "moved", "removed"))
    return Changes(*keys)._replace(renamed=tuple(map(tuple, stored.get("renamed", ()))))
