"""Fits the head anew for each fold, with one compiled step."""

import keras
import numpy as np
import tensorflow as tf

from keras_hyperbolic.placement.candidates import Candidates
from keras_hyperbolic.placement.features import Encoded
from keras_hyperbolic.placement.head import Head

_BATCH, _EPOCHS, _RATE = 256, 12, 0.005
_MAX_STEPS, _STEPS_AT_ONCE = 1500, 10


class HeadTrainer:
    def __init__(self, head: Head, candidates: Candidates, known: Encoded, seed: int) -> None:
        self.head, self._known, self._seed = head, known, seed
        self._members = candidates.members[candidates.filled]
        head.texts.assign(known.whole_features[candidates.nodes[candidates.filled]])
        self._batch = int(np.clip(self._members.nnz // 8, 1, _BATCH))
        steps = min(_EPOCHS * self._members.nnz / self._batch, _MAX_STEPS)
        self._steps = _STEPS_AT_ONCE * int(np.ceil(steps / _STEPS_AT_ONCE))
        head.compile(
            keras.optimizers.Adam(keras.optimizers.schedules.CosineDecay(_RATE, self._steps)),
            keras.losses.SparseCategoricalCrossentropy(from_logits=True),
            jit_compile=True,
            steps_per_execution=_STEPS_AT_ONCE,
        )
        head.optimizer.build(head.trainable_variables)

    def fit(self, rows: np.ndarray) -> None:
        """Trains on these of the known texts alone, each with and without its description."""
        head, (labels, members) = self.head, self._members[:, rows].nonzero()
        head.initialize(self._known.whole_features)
        head.trained.assign(np.isin(np.arange(len(head.keys)), labels))
        if not len(rows):
            return
        head.optimizer.set_weights([np.zeros(v.shape, v.dtype) for v in head.optimizer.variables])
        texts = self._known.take(rows[members])
        features = np.concatenate([texts.name_features, texts.whole_features])
        examples = tf.data.Dataset.from_tensor_slices((features, np.tile(labels, 2)))
        shuffled = examples.shuffle(len(features), self._seed).repeat()
        batches = shuffled.batch(self._batch, drop_remainder=True)
        head.fit(batches, steps_per_epoch=self._steps, shuffle=False, verbose=0)
