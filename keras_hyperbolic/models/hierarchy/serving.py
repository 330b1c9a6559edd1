"""A hierarchy run's signatures."""

import tensorflow as tf

from keras_hyperbolic._typing import Tensor
from keras_hyperbolic.data.tokenizer import subwords
from keras_hyperbolic.models.hierarchy.data import HierarchyData
from keras_hyperbolic.models.hierarchy.served_parents import Nodes, either
from keras_hyperbolic.placement.serving import Placing
from keras_hyperbolic.serving import text as strings
from keras_hyperbolic.serving.encoder import FrozenEncoder
from keras_hyperbolic.serving.table import (
    TEXT,
    K,
    Outputs,
    Signatures,
    Table,
    outputs,
)


def signatures(data: HierarchyData) -> tf.Module:
    nodes = NamedNodes(data) if data.reads_names else Nodes(data.vectors)
    return nodes if data.placer is None else Placing(nodes, data.placer)


class NamedNodes(Nodes):
    """A hierarchy with a name encoder: a text that is no node's key is placed by its subwords."""

    def __init__(self, data: HierarchyData) -> None:
        super().__init__(data.vectors)
        self.inner, self.words = Table(data.inner), strings.Tokenizer("words", max_bytes=100_000)
        hashes = data.model.get().hashes.numpy().tolist()
        self.ids = strings.hash_table({subword: i for i, subword in enumerate(hashes, 1)}, 0)
        self.encode = FrozenEncoder(data.model.get().name_encoder)

    def signatures(self) -> Signatures:
        return super().signatures() | {"parents": (self.parents, {"text": TEXT, "k": K})}

    def embed(self, text: Tensor) -> Outputs:
        node, placed = super().embed(text), self.place(text)
        points = tf.where(node["known"][:, None], node["embedding"], placed["embedding"])
        return outputs(points, node["known"] | placed["known"], self.manifold)

    def place(self, text: Tensor) -> Outputs:
        ids = tf.ragged.map_flat_values(self.ids.lookup, subwords(self.words(text)))
        ids = tf.ragged.boolean_mask(ids, ids > 0)
        return outputs(self.encode(ids), ids.row_lengths() > 0, self.manifold)

    def parents(self, text: Tensor, k: Tensor) -> Outputs:
        node, placed = super().parents(text, k), self.place(text)
        new = self.inner.nearest(placed["embedding"], placed["known"], None, k)
        return either(node, new)
