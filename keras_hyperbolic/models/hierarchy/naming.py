"""A hierarchy model that also learns to place names among its nodes."""

from collections.abc import Sequence
from typing import Any

import keras
import numpy as np
from keras import ops

from keras_hyperbolic._registration import PACKAGE
from keras_hyperbolic._typing import Config, Shape, Tensor
from keras_hyperbolic.data import ragged
from keras_hyperbolic.data.hierarchy import Hierarchy
from keras_hyperbolic.layers.row_embedding import RowEmbedding
from keras_hyperbolic.losses.softmax_ranking import SoftmaxRankingLoss
from keras_hyperbolic.models.encoder import Encoder, projection
from keras_hyperbolic.models.hierarchy.name_sampler import names_of, subword_hashes
from keras_hyperbolic.models.ranking import RankingModel

WIDTH = 64
_RANKING = SoftmaxRankingLoss(sharpness=3.0, reduction=None)
_WEIGHT = 10.0  # Against the table's own loss, so that the nodes make room for their names.


def with_name_encoder(
    model: RankingModel, hierarchy: Hierarchy, dim: int, seed: int
) -> "NamingModel":
    """The compiled table `model`, with an encoder of names beside its table."""
    hashes = np.unique(subword_hashes(names_of(hierarchy))[0])
    names = Encoder(
        [
            SubwordMean(len(hashes) + 1, WIDTH, seed=seed),
            projection(model.encoder.manifold, dim, seed),
        ]
    )
    naming = NamingModel(model.encoder, names, sharpness=model.sharpness)
    naming.hashes.assign(hashes)
    naming.compile(model.optimizer)
    return naming


@keras.saving.register_keras_serializable(PACKAGE)
class SubwordMean(RowEmbedding):
    """The mean of the rows of `[batch, pieces]` ids, of which 0 is padding."""

    def call(self, inputs: Tensor, training: bool = False) -> Tensor:
        present = ops.cast(inputs > 0, self.compute_dtype)[..., None]
        return ops.sum(super().call(inputs) * present, axis=-2) / ops.maximum(
            ops.sum(present, axis=-2), 1
        )

    def compute_output_shape(self, input_shape: Shape) -> Shape:
        return (*input_shape[:-1], self.output_dim)


@keras.saving.register_keras_serializable(PACKAGE)
class NamingModel(RankingModel):
    """Adds a loss that asks each of `names` to lie nearer its positive than the negatives."""

    _node_inputs = (*RankingModel._node_inputs, "name_positives", "name_negatives")

    def __init__(self, encoder: Encoder, name_encoder: Encoder, **kwargs: Any) -> None:
        super().__init__(encoder, **kwargs)
        self.built = False
        self.name_encoder = name_encoder
        size = name_encoder.steps[0].input_dim - 1
        self.hashes = self.add_weight((size,), "zeros", "int", trainable=False, name="hashes")
        name_encoder.build((None, None))
        self.built = True

    def _table_sizes(self) -> dict[str, int]:
        return super()._table_sizes() | {"names": self.name_encoder.steps[0].input_dim}

    def call(self, inputs: dict[str, Tensor], training: bool = False) -> Tensor:
        positives, negatives = inputs["name_positives"], inputs["name_negatives"]
        nodes = self.encode_rows(ops.concatenate([positives, negatives], axis=1), training)
        distances = self.candidate_distances(
            self.name_encoder(inputs["names"]), nodes, positives.shape[1]
        )
        is_positive = ops.pad(positives[..., None] == negatives[:, None], [[0, 0], [0, 0], [1, 0]])
        losses = _RANKING(ops.zeros_like(positives), ops.where(is_positive, 1e9, distances))
        self.add_loss(_WEIGHT * ops.mean(losses))
        return super().call(inputs, training)

    def place(self, names: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
        """The float64 points of any names, and which share a subword with a node's name."""
        points, known, seen = [], [], ops.convert_to_numpy(self.hashes)
        for start in range(0, max(len(names), 1), 1024):
            hashes, lengths = subword_hashes(names[start : start + 1024])
            ids = (1 + seen.searchsorted(hashes)) * np.isin(hashes, seen)
            ids = ragged.padded(ids, lengths, lengths.max(initial=1))
            known.append(np.count_nonzero(ids, axis=1) > 0)
            points.append(self.name_encoder.stored(self.name_encoder(ids)) * known[-1][:, None])
        return np.concatenate(points), np.concatenate(known)

    def get_config(self) -> Config:
        return super().get_config() | {
            "name_encoder": keras.saving.serialize_keras_object(self.name_encoder)
        }
