"""The forward pass of BERT, XLM-R and MPNet, over weights under Hugging Face's names."""

from collections.abc import Mapping

import tensorflow as tf

from keras_hyperbolic._utils.typing import Tensor

WORDS = "embeddings.word_embeddings.weight"
POSITIONS = "embeddings.position_embeddings.weight"
"""A row for each position from the first, with the embedding of the first segment added."""
OFFSETS = "encoder.relative_attention_bias.weight"
"""MPNet's `[2 * length - 1, heads]` attention bias, by a key's position less its query's."""

POOLINGS = ("mean", "cls", "max")
ACTIVATIONS = ("gelu", "gelu_new")

_DROPOUT = 0.1


class Transformer(tf.Module):
    """From ragged token ids to a unit vector for each text. Only attention sees any padding."""

    def __init__(
        self,
        weights: Mapping[str, tf.Variable],
        heads: int,
        epsilon: float,
        activation: str,
        pooling: str,
    ) -> None:
        super().__init__()
        self.weights, self.heads, self.epsilon = dict(weights), heads, epsilon
        self.activation, self.pooling = activation, pooling
        self.width = weights[WORDS].shape[1]
        self.depth = sum(name.endswith("intermediate.dense.bias") for name in weights)

    def __call__(self, ids: tf.RaggedTensor, training: bool = False) -> Tensor:
        def dropped(x: Tensor) -> Tensor:
            return tf.nn.dropout(x, _DROPOUT) if training else x

        mask = tf.sequence_mask(ids.row_lengths())
        cells = tf.where(mask)
        padded = tf.maximum(tf.cumsum(tf.cast(tf.reshape(mask, [-1]), tf.int32)) - 1, 0)
        padded = tf.reshape(padded, tf.shape(mask))  # Each cell's token. Padding repeats the last.
        bias = tf.where(mask, 0.0, -1e9)[:, None, None] + self._position_bias(tf.shape(mask)[1])
        x = tf.gather(self.weights[WORDS], ids.values)
        # The slice makes the gradient dense. Adam would square a repeated row's parts apart.
        x += tf.gather(self.weights[POSITIONS][: tf.shape(mask)[1]], cells[:, 1])
        x = dropped(self._norm("embeddings", x))
        for layer in (f"encoder.layer.{i}" for i in range(self.depth)):
            attended = tf.gather_nd(self._attend(f"{layer}.attention.self", x, padded, bias), cells)
            attended = self._dense(f"{layer}.attention.output.dense", attended)
            x = self._norm(f"{layer}.attention.output", x + dropped(attended))
            hidden = self._gelu(self._dense(f"{layer}.intermediate.dense", x))
            hidden = self._dense(f"{layer}.output.dense", hidden)
            x = self._norm(f"{layer}.output", x + dropped(hidden))
        if self.pooling == "cls":
            return tf.math.l2_normalize(tf.gather(x, ids.row_starts()), axis=1)
        pool = tf.math.segment_mean if self.pooling == "mean" else tf.math.segment_max
        return tf.math.l2_normalize(pool(x, cells[:, 0]), axis=1)

    def _attend(self, name: str, x: Tensor, padded: Tensor, bias: Tensor) -> Tensor:
        size = self.width // self.heads

        def by_head(part: str) -> Tensor:
            tokens = tf.reshape(self._dense(f"{name}.{part}", x), (-1, self.heads, size))
            return tf.transpose(tf.gather(tokens, padded), (0, 2, 1, 3))

        scores = tf.matmul(by_head("query") * size**-0.5, by_head("key"), transpose_b=True)
        attended = tf.matmul(tf.nn.softmax(scores + bias), by_head("value"))
        return tf.reshape(
            tf.transpose(attended, (0, 2, 1, 3)), (*tf.unstack(tf.shape(padded)), self.width)
        )

    def _position_bias(self, length: Tensor) -> Tensor:
        if OFFSETS not in self.weights:
            return 0.0
        table, positions = self.weights[OFFSETS][:], tf.range(length)
        offsets = positions - positions[:, None] + table.shape[0] // 2
        return tf.transpose(tf.gather(table, offsets), (2, 0, 1))

    def _dense(self, name: str, x: Tensor) -> Tensor:
        product = tf.matmul(x, self.weights[f"{name}.weight"], transpose_b=True)
        return tf.nn.bias_add(product, self.weights[f"{name}.bias"])

    def _gelu(self, x: Tensor) -> Tensor:
        if self.activation == "gelu_new":
            return tf.nn.gelu(x, approximate=True)
        return x * 0.5 * (1 + tf.math.erf(x * 0.5**0.5))

    def _norm(self, name: str, x: Tensor) -> Tensor:
        centred = x - tf.reduce_mean(x, axis=1, keepdims=True)
        scale = tf.math.rsqrt(tf.reduce_mean(centred * centred, 1, keepdims=True) + self.epsilon)
        gain, bias = (self.weights[f"{name}.LayerNorm.{part}"] for part in ("weight", "bias"))
        return tf.nn.bias_add(centred * scale * gain, bias)
