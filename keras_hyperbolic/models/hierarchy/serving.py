"""A hierarchy run's signatures."""

from typing import TYPE_CHECKING

import tensorflow as tf

from keras_hyperbolic._typing import Tensor
from keras_hyperbolic.data.tokenizer import subwords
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

if TYPE_CHECKING:
    from keras_hyperbolic.models.hierarchy.run import HierarchyRun


def signatures(run: "HierarchyRun") -> tf.Module:
    nodes = NamedNodes(run) if run._reads_names else Nodes(run.vectors)
    return nodes if run._placer is None else Placing(nodes, run._placer)


class NamedNodes(Nodes):
    """A hierarchy with a name encoder: a text that is no node's key is placed by its subwords."""

    def __init__(self, run: "HierarchyRun") -> None:
        super().__init__(run.vectors)
        self.inner, self.words = Table(run._inner), strings.Tokenizer("words", max_bytes=100_000)
        hashes = run.model.hashes.numpy().tolist()
        self.ids = strings.hash_table({subword: i for i, subword in enumerate(hashes, 1)}, 0)
        self.encode = FrozenEncoder(run.model.name_encoder)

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
