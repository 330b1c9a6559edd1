"""The model of `--encoder text` in the stored runs of 0.1.0 and 0.2.0."""

import pkgutil
from typing import Any

import keras
from keras import ops

from keras_hyperbolic._keras.registration import PACKAGE
from keras_hyperbolic._utils.typing import Config, Shape, Tensor
from keras_hyperbolic.layers.row_embedding import RowEmbedding

# Named as the registry names its models, since they stand above the runs.
RankingModel: Any = pkgutil.resolve_name("keras_hyperbolic.models.ranking:RankingModel")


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
    """A table, and an encoder from the subwords of a name to a point near its parent."""

    def __init__(self, encoder: keras.Model, name_encoder: keras.Model, **kwargs: Any) -> None:
        super().__init__(encoder, **kwargs)
        self.built = False
        self.name_encoder = name_encoder
        size = name_encoder.steps[0].input_dim - 1
        self.hashes = self.add_weight((size,), "zeros", "int", trainable=False, name="hashes")
        name_encoder.build((None, None))
        self.built = True

    def get_config(self) -> Config:
        return super().get_config() | {
            "name_encoder": keras.saving.serialize_keras_object(self.name_encoder)
        }
