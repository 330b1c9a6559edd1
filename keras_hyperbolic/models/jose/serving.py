"""A JoSE run's signatures."""

import tensorflow as tf

from keras_hyperbolic._utils.typing import Tensor
from keras_hyperbolic.geometry import sphere
from keras_hyperbolic.models.jose.data import JoseData
from keras_hyperbolic.serving.table import TEXT, K, Outputs, Signatures, Table, outputs
from keras_hyperbolic.text import lookup as strings
from keras_hyperbolic.text.lookup import constant
from keras_hyperbolic.vectors.table import Vectors


class Documents(tf.Module):
    """A text is a new document, except to the signatures about words."""

    def __init__(self, data: JoseData) -> None:
        super().__init__()
        self.tokenizer = strings.Tokenizer(data.settings["tokenizer"])
        self.words = Table(data.tables["words"], self.tokenizer)
        documents = data.tables["documents"]
        keys = [key for key in documents if key in documents]  # Those that have a vector.
        self.documents = Table(Vectors(keys, documents[keys], documents.manifold))
        self.contributions = constant(data.token_vectors)

    def signatures(self) -> Signatures:
        words = self.words.signatures()
        return words | {
            "serving_default": (self.embed, {"text": TEXT}),
            "words": words["serving_default"],
            "search": (self.search, {"text": TEXT, "k": K}),
        }

    def embed(self, text: Tensor) -> Outputs:
        ids = self.tokenizer.ids(text, self.words.rows)
        ids = tf.ragged.boolean_mask(ids, ids >= 0)
        sums = tf.sparse.segment_sum(
            self.contributions, ids.values, ids.value_rowids(), num_segments=tf.size(text)
        )
        return outputs(sphere.normalize(sums), ids.row_lengths() > 0, self.documents.manifold)

    def search(self, text: Tensor, k: Tensor) -> Outputs:
        found = self.embed(text)
        return self.documents.nearest(found["embedding"], found["known"], None, k)
