"""JoSE: words and documents, embedded jointly on the unit sphere (Meng et al. 2019)."""

from collections.abc import Callable, Mapping
from typing import Any

import keras
import numpy as np
from keras import ops
from numpy.typing import ArrayLike

from keras_hyperbolic._keras import backend
from keras_hyperbolic._keras.registration import PACKAGE
from keras_hyperbolic._utils import checks
from keras_hyperbolic._utils.typing import Config, Tensor
from keras_hyperbolic.data.cooccurrence import Cooccurrences
from keras_hyperbolic.data.corpus import Corpus
from keras_hyperbolic.data.sampler import Sampler, Share
from keras_hyperbolic.distribute.strategies import row_multiple
from keras_hyperbolic.geometry import sphere
from keras_hyperbolic.layers.embedding import SphereEmbedding
from keras_hyperbolic.losses.joint_margin import JointMarginLoss
from keras_hyperbolic.models.base import EmbeddingModel, check_memory
from keras_hyperbolic.models.encoder import Encoder
from keras_hyperbolic.models.jose.sampler import JoseSampler
from keras_hyperbolic.models.jose.settings import JoseSettings
from keras_hyperbolic.models.spectral import spectral_directions
from keras_hyperbolic.optimizers.fit_decay import FitDecay
from keras_hyperbolic.optimizers.riemannian_sphere_sgd import RiemannianSphereSGD
from keras_hyperbolic.training.fused.conditions import is_plain
from keras_hyperbolic.vectors.table import Vectors

WordVectors = Vectors | Mapping[str, ArrayLike]


def build_jose_model(
    corpus: Corpus,
    dim: int = JoseSettings.dim,
    *,
    margin: float = JoseSettings.margin,
    negatives: int = JoseSettings.negatives,
    learning_rate: float = JoseSettings.learning_rate,
    max_gradient: float | None = JoseSettings.max_gradient,
    start: str = JoseSettings.start,
    initial_vectors: WordVectors | None = None,
    seed: int = JoseSettings.seed,
    total_steps: int | None = None,
) -> "JoseModel":
    """Builds JoSE, which embeds words and documents jointly on the unit sphere.

    For a centre word `u`, a context word `v`, their document `d` and a negative word `n`, the loss
    is `max(0, margin - u·v - u·d + n·v + n·d)`. See Meng et al. (2019), "Spherical Text
    Embedding", https://arxiv.org/abs/1911.01196.

    Args:
        corpus: A `kh.data.Corpus` of the documents.
        dim: The length of a vector.
        margin: The margin of the loss.
        negatives: The number of negatives for each pair, out of those that its block shares.
        learning_rate: The initial learning rate, which falls linearly to zero.
        max_gradient: The longest step of a row, as a multiple of the learning rate. It is needed
            because a frequent word's gradient sums over many pairs, which the paper's program
            takes one at a time.
        start: How the words are initialized: `"random"`, as in the paper, or `"spectral"`, from
            the corpus's PMI matrix, which gives better word vectors and worse document vectors.
        initial_vectors: A `Vectors`, or a dict from words to vectors, to initialize words from.
        seed: The seed of the initial weights.
        total_steps: The step at which the learning rate reaches zero. By default, the end of each
            call of `fit`.

    Returns:
        A compiled `keras.Model` to fit on `kh.data.jose_dataset(corpus)`. Its `SphereEmbedding`
        layers are `centres`, `contexts` and `documents`. Its `encoder` looks up centres, and its
        `word_vectors()` returns the point midway between each word's centre and context.
    """
    s, words = JoseSettings.of(locals(), but=["initial_vectors"]), corpus.vocabulary.words
    check_memory(2 * len(words) + len(corpus), s.dim, copies=5)
    model = JoseModel(len(words), len(corpus), s.dim, s.margin, s.negatives, s.seed, row_multiple())
    if start == "spectral":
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
        raise checks.invalid("initial_vectors", expected, given.shape)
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
        margin: float,
        negatives: int,
        seed: int,
        row_multiple: int = 1,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.dim, self.margin, self.negatives, self.seed = dim, margin, negatives, seed
        self.num_words, self.num_documents, self.row_multiple = (
            num_words,
            num_documents,
            row_multiple,
        )
        num_words, num_documents = (n + -n % row_multiple for n in (num_words, num_documents))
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
        words = self.num_words
        return {"words": words, "negatives": words, "documents": self.num_documents}

    def _fused_step(self, sampler: Sampler, share: Share) -> Any:
        optimizer = self.optimizer
        if not (
            (type(self), type(sampler), self.loss) == (JoseModel, JoseSampler, None)
            and is_plain(self, RiemannianSphereSGD)
            and (optimizer.angular_multiplier, optimizer.max_step) == (True, None)
        ):
            return None
        from keras_hyperbolic.models.jose import fused

        self._prepare_to_fuse(sampler)
        return fused.step_of(self, sampler)

    def with_documents(self, rows: np.ndarray) -> "JoseModel":
        """A copy of this compiled model whose table of documents is `rows`."""
        model = JoseModel.from_config(self.get_config() | {"num_documents": len(rows)})
        model.compile_from_config(self.get_compile_config())
        model.optimizer.iterations.assign(self.optimizer.iterations)
        model.set_weights([self.centres.embeddings.numpy(), self.contexts.embeddings.numpy(), rows])
        return model

    def word_vectors(self) -> np.ndarray:
        """Midway between each word's centre and context."""
        u, v = (ops.convert_to_numpy(table.embeddings) for table in (self.centres, self.contexts))
        return sphere.normalize(np.add(u, v, dtype=float)[: self.num_words])

    def call(self, inputs: dict[str, Tensor], training: bool = False) -> Tensor:
        # Keras hands `training` on to the tables, which would otherwise project each row again.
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
        self.add_loss(ops.sum(losses) * backend.replica_count())  # Keras averages over replicas.
        return losses

    def get_config(self) -> Config:
        return super().get_config() | {
            "num_words": self.num_words,
            "num_documents": self.num_documents,
            "dim": self.dim,
            "margin": self.margin,
            "negatives": self.negatives,
            "seed": self.seed,
            "row_multiple": self.row_multiple,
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
