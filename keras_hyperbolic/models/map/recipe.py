"""From a tree, a graph, a matrix or vectors to a map."""

import logging
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from keras_hyperbolic._utils.typing import Config
from keras_hyperbolic.io.files import PathLike
from keras_hyperbolic.manifolds.base import Geometry
from keras_hyperbolic.manifolds.learning import frozen
from keras_hyperbolic.models.map import scores, tasks
from keras_hyperbolic.models.map.data import MapData
from keras_hyperbolic.models.map.reading import read_items
from keras_hyperbolic.models.map.run import MapRun
from keras_hyperbolic.models.map.sampler import MapSampler, sampler_for
from keras_hyperbolic.models.map.settings import MapSettings
from keras_hyperbolic.runs.data import StoredModel
from keras_hyperbolic.training.documenting import documented
from keras_hyperbolic.training.recipe import Recipe, SearchSpace, digest
from keras_hyperbolic.training.train import train
from keras_hyperbolic.vectors.table import Vectors

if TYPE_CHECKING:
    from keras_hyperbolic.models.map.model import MapModel

log = logging.getLogger(__name__)


class MapRecipe(Recipe[MapSettings, MapRun]):
    """a map of a tree with lengths, a graph, a matrix of distances or vectors"""

    run_type = MapRun
    settings_type = MapSettings
    objective = ("val_error", "min")

    def __init__(self, source: Any, settings: MapSettings) -> None:
        self.items = settings.call(read_items, source)
        keep = settings.keep or self.items.usually_kept
        self.settings = settings._as_read(keep=keep, format=self.items.format)
        log.info("Read %s items as %s, to keep %s", f"{len(self.items):,}", self.items.format, keep)

    def build(self) -> "MapModel":
        from keras_hyperbolic.models.map.model import build_map_model

        return self.settings.call(build_map_model, self.items)

    def sampler(self) -> MapSampler:
        return sampler_for(self.items, self.settings)

    def fingerprint(self) -> Config:
        return {"the input's hash": digest(self.items.keys, *self.items.arrays.values())}

    def collect(self, model: "MapModel") -> MapData:
        items, settings = self.items, self.settings.as_config()
        names = ("items", "flat")[: len(model.encoders)]
        tables = {name: self._table(model, space) for space, name in enumerate(names)}
        scales = {name: scores.scale_of(items, table) for name, table in tables.items()}
        return MapData(
            settings=settings,
            tables=tables,
            model=StoredModel(model),
            scales=scales,
            scores=tasks.scored(items, tables, scales, settings),
            columns=items.columns,
            edges=items.arrays.get("edges"),
            inputs=items.arrays.get("vectors"),
            titles=items.titles,
        )

    def _table(self, model: "MapModel", space: int) -> Vectors:
        points, manifold = model.points(len(self.items), space), model.encoders[space].manifold
        return Vectors(self.items.keys, points, frozen(manifold), metric="distance")

    def summary(self, data: MapData) -> str:
        k = min(scores.NEAREST, len(data.vectors) // 2)
        titles = {
            "distortion": "distortion",
            "held_out_distortion": "distortion of held-out pairs",
            "neighbors_kept": f"share of the {k} nearest kept",
        }
        return "\n".join(
            f"{title}: {data.scores[name]:.4f} (flat space: {data.scores['flat'][name]:.4f})"
            for name, title in titles.items()
            if data.scores[name] is not None
        )

    def search_space(self) -> SearchSpace:
        return {"learning_rate": (0.01, 0.3), "neighbors": [15, 30, 60]}

    def scorer(self, validation: PathLike | None) -> Callable[["MapModel"], float]:
        if validation is not None:
            raise ValueError("A map is scored on its own input, so it takes no --validation.")

        def error(model: "MapModel") -> float:
            table = self._table(model, 0)
            scale = scores.scale_of(self.items, table)
            found = scores.score(self.items, table, scale, self.settings.as_config())
            if self.settings.keep == "neighbors":
                return 1 - found["neighbors_kept"]
            return found["held_out_distortion"] or found["distortion"]

        return error


@documented(MapRecipe)
def train_map(
    source: Any,
    output: PathLike | None = None,
    dim: int = MapSettings.dim,
    geometry: Geometry = MapSettings.geometry,
    keep: str | None = MapSettings.keep,
    **settings: Any,
) -> MapRun:
    """Gives each item a point, so that the distances or the neighbours of the input are kept.

    Args:
        source: A file of a Newick tree, edges, a matrix of distances or vectors; or an array, a
            data frame, a dict from keys to vectors, or a list of `(from, to[, length])` edges.
        output: A folder for the run and its checkpoints. Without one, nothing is saved.
        **settings: Any field of `MapSettings`, and the options of `training.train`.

    Returns:
        A `kh.runs.MapRun`, whose `vectors` has a point for each item.
    """
    # A run that resumes takes its own value for each setting that is not given.
    named: Config = {"dim": dim, "geometry": geometry, "keep": keep}
    given = {name: value for name, value in named.items() if value != getattr(MapSettings, name)}
    return train(MapRecipe, source, output, **given, **settings)
