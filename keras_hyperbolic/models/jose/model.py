"""JoSE: words and documents, embedded jointly on the unit sphere (Meng et al. 2019)."""

from collections.abc import Callable, Mapping
from typing import Any

import keras
import numpy as np
from keras import ops
from numpy.typing import ArrayLike

from keras_hyperbolic import _backend, _checks
from keras_hyperbolic._registration import PACKAGE
from keras_hyperbolic._typing import Config, Tensor
from keras_hyperbolic.data.cooccurrence import Cooccurrences
from keras_hyperbolic.data.corpus import Corpus
from keras_hyperbolic.geometry import sphere
from keras_hyperbolic.layers.sphere_embedding import SphereEmbedding
from keras_hyperbolic.losses.joint_margin import JointMarginLoss
from keras_hyperbolic.models.base import EmbeddingModel, check_memory
from keras_hyperbolic.models.encoder import Encoder
from keras_hyperbolic.models.spectral import spectral_directions
from keras_hyperbolic.optimizers.fit_decay import FitDecay
from keras_hyperbolic.optimizers.riemannian_sphere_sgd import RiemannianSphereSGD
from keras_hyperbolic.vectors.table import Vectors

WordVectors = Vectors | Mapping[str, ArrayLike]


def build_jose_model(
    corpus: Corpus,
    dim: int = 100,
    *,
    margin: float = 0.15,
    negatives: int = 2,
    learning_rate: float = 0.04,
    max_gradient: float | None = 10.0,
    start: str = "random",
    initial_vectors: WordVectors | None = None,
    seed: int = 0,
    total_steps: int | None = None,
) -> "JoseModel":
    """A compiled model to `fit` on `kh.data.jose_dataset(corpus)`.

    Its tables are `centres`, `contexts` and `documents`; `encoder` looks up centres, and
    `word_vectors()` joins a word's two vectors.

    Args:
        corpus: A `kh.data.Corpus`.
        dim: The length of a vector.
        margin: That of the loss.
        negatives: How many of its block's negatives each pair is ranked against.
        learning_rate: The rate at the start, from which it falls linearly to zero.
        max_gradient: Caps a row's step at this times the rate. A frequent word's gradient sums
            over many pairs, which the paper's program takes one at a time.
        start: `"random"`, as in the paper, or `"spectral"`: words start from the corpus's PMI
            matrix, which gives better word vectors, and worse documents.
        initial_vectors: Word vectors to start from: `Vectors`, or any mapping from words.
        seed: Seeds the initial weights.
        total_steps: The step at which the rate reaches zero. By default, the end of each `fit`.
    """
    words = corpus.vocabulary.words
    check_memory(2 * len(words) + len(corpus), _checks.integer("dim", dim, 2), copies=5)
    model = JoseModel(len(words), len(corpus), dim, margin, negatives, seed)
    if _checks.one_of("start", start, ("random", "spectral")) == "spectral":
        _start_from(model, words, _spectral(corpus, dim, seed))
    if initial_vectors is not None:
        _start_from(model, words, initial_vectors)
    rate = FitDecay(learning_rate, total_steps=total_steps)
    model.compile(RiemannianSphereSGD(rate, max_gradient=max_gradient))
    return model


def _spectral(corpus: Corpus, dim: int, seed: int) -> dict[str, np.ndarray]:
    graph = Cooccurrences(corpus, stop_words=None)
    directions = spectral_directions(graph, dim, np.random.default_rng(seed))
    return dict(zip(graph.vocabulary.words, directions, strict=True))


def _start_from(model: "JoseModel", words: tuple[str, ...], vectors: WordVectors) -> None:
    rows = [i for i, word in enumerate(words) if word in vectors]
    given = np.array([vectors[words[i]] for i in rows], float)
    if given.shape[1:] != (model.dim,) or not np.isfinite(given).all():
        expected = f"finite vectors of dim={model.dim} for some of the corpus's words"
        raise _checks.invalid("initial_vectors", expected, given.shape)
    for table in (model.centres, model.contexts):
        values = np.array(ops.convert_to_numpy(table.embeddings))
        values[rows] = sphere.normalize(given)
        table.embeddings.assign(values)


@keras.saving.register_keras_serializable(PACKAGE)
class JoseModel(EmbeddingModel):
    """Returns each block's loss, and adds their sum to its own losses.

    For a centre word `u`, a context `v`, their document `d` and a negative `u'`, the loss is
    `max(0, margin - u·(v + d) + u'·(v + d))`, so one matrix product scores a whole block. The
    centre at position `i` meets the negatives `(i + t * (k // negatives)) % k` of the block's `k`.
    """

    def __init__(
        self,
        num_words: int,
        num_documents: int,
        dim: int,
        margin: float = 0.15,
        negatives: int = 2,
        seed: int = 0,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.dim, self.seed = dim, _checks.integer("seed", seed, 0)
        self.margin = _checks.number("margin", margin, ends="[)")
        self.negatives = _checks.integer("negatives", negatives)
        self.encoder = Encoder([SphereEmbedding(num_words, dim, seed=3 * seed, name="centres")])
        self.contexts = SphereEmbedding(num_words, dim, seed=3 * seed + 1, name="contexts")
        self.documents = SphereEmbedding(num_documents, dim, seed=3 * seed + 2, name="documents")
        for part in (self.encoder, self.contexts, self.documents):
            part.build((None,))
        self.built = True

    @property
    def centres(self) -> SphereEmbedding:
        return self.encoder.steps[0]

    def _table_sizes(self) -> dict[str, int]:
        words = self.centres.input_dim
        return {"words": words, "negatives": words, "documents": self.documents.input_dim}

    def word_vectors(self) -> np.ndarray:
        """Midway between each word's centre and context."""
        u, v = (ops.convert_to_numpy(table.embeddings) for table in (self.centres, self.contexts))
        return sphere.normalize(np.add(u, v, dtype=float))

    def call(self, inputs: dict[str, Tensor]) -> Tensor:
        words, documents = inputs["words"], inputs["documents"]
        block, slots, k = words.shape[1], documents.shape[1], inputs["negatives"].shape[1]
        centres = self.encoder(ops.concatenate([words, inputs["negatives"]], axis=1))
        contexts = ops.reshape(self.contexts(words), (-1, slots, block // slots, self.dim))
        joint = ops.reshape(contexts + self.documents(documents)[:, :, None], (-1, block, self.dim))
        scores = _products(centres, joint)
        true, false = scores[:, :block], scores[:, block:]
        shifts = (t * max(k // self.negatives, 1) % k for t in range(self.negatives))
        losses = JointMarginLoss(self.margin).between(
            true, [_cycled(false, s, block) for s in shifts]
        )
        losses = ops.sum(losses * ops.cast(_pairs(inputs), losses.dtype), axis=(1, 2))
        self.add_loss(ops.sum(losses) * _backend.replica_count())  # Keras averages over replicas.
        return losses

    def get_config(self) -> Config:
        return super().get_config() | {
            "num_words": self.centres.input_dim,
            "num_documents": self.documents.input_dim,
            "dim": self.dim,
            "margin": self.margin,
            "negatives": self.negatives,
            "seed": self.seed,
        }


@ops.custom_gradient
def _products(a: Tensor, b: Tensor) -> tuple[Tensor, Callable[[Tensor], tuple[Tensor, Tensor]]]:
    """`[batch, i, j]` dot products, with a backward pass that suits XLA on a CPU."""

    def gradient(upstream: Tensor) -> tuple[Tensor, Tensor]:
        # XLA folds a plain transpose into the product, which then runs at a third of the speed.
        halves = upstream[:, :8], upstream[:, 8:]
        transposed = ops.concatenate([ops.swapaxes(half, 1, 2) for half in halves], axis=2)
        return ops.matmul(upstream, b), ops.matmul(transposed, a)

    return ops.einsum("bid,bjd->bij", a, b), gradient


def _cycled(scores: Tensor, shift: int, length: int) -> Tensor:
    """`length` rows of `[batch, k, ...]`, going round from row `shift`."""
    turns = -(-(shift + length) // scores.shape[1])
    return ops.concatenate([scores] * turns, axis=1)[:, shift : shift + length]


def _pairs(inputs: dict[str, Tensor]) -> Tensor:
    """`[batch, centre, context]`: which are real tokens of one document, within the window."""
    windows, documents = ops.cast(inputs["windows"], "int32"), inputs["documents"]
    block = windows.shape[1]
    gaps = np.abs(np.subtract.outer(np.arange(block), np.arange(block))).astype("int32")
    pairs = (windows[:, :, None] >= gaps) & (gaps > 0) & (windows[:, None, :] > 0)
    if documents.shape[1] == 1:
        return pairs
    owners = ops.take(documents, np.arange(block) * documents.shape[1] // block, axis=1)
    return pairs & (owners[:, :, None] == owners[:, None, :])
