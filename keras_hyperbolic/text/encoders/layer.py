"""A pretrained sentence encoder as a Keras layer."""

import base64
import dataclasses
import io
import os
from typing import Any, Self

import keras
import numpy as np
import tensorflow as tf

from keras_hyperbolic._keras.registration import PACKAGE
from keras_hyperbolic._utils.typing import Config, Shape, Tensor
from keras_hyperbolic.text.encoders import sources
from keras_hyperbolic.text.encoders.contents import Contents
from keras_hyperbolic.text.encoders.tokenizers import Tokens
from keras_hyperbolic.text.encoders.transformer import WORDS, Transformer


@keras.saving.register_keras_serializable(PACKAGE)
class TextEncoder(keras.Layer):
    """Turns strings into the features of a pretrained sentence encoder.

    The features are those of sentence-transformers, scaled to unit length. A text is cut at the
    encoder's length. The layer needs the TensorFlow back end, and always computes in float32.

    A `.keras` file or a SavedModel holds the whole encoder, and loads with no network. A clone
    starts from the pretrained weights, which it reads on its first call unless you have set others.

    Args:
        source: `"hf://OWNER/NAME"`, `"hf://OWNER/NAME@REVISION"`, a folder or a keras-hub preset.
            The model is a BERT, an XLM-R or an MPNet. End the name with `?prompt=TEXT` to put that
            before each text, in place of the model's default prompt.
        trainable: Whether `fit` tunes the encoder, with dropout. Use a learning rate of about
            `3e-5`. The table of tokens stays frozen, as tuning sees few of them.

    Input shape: Strings of shape `(...)`.

    Output shape: `(..., width)`.

    Example:

        model = keras.Sequential([
            keras.Input((), dtype="string"),
            kh.layers.TextEncoder("hf://sentence-transformers/all-MiniLM-L6-v2"),
            kh.layers.PoincareReparam(16),
            kh.layers.PoincareClassifier(4),
        ])
    """

    def __init__(
        self, source: str | os.PathLike[str] | Contents, trainable: bool = False, **kwargs: Any
    ) -> None:
        if keras.backend.backend() != "tensorflow":
            raise ImportError("`TextEncoder` needs Keras's TensorFlow back end, which has strings.")
        super().__init__(trainable=trainable, **kwargs | {"dtype": "float32"})
        self.source = "" if isinstance(source, Contents) else os.fspath(source)
        contents = source if isinstance(source, Contents) else sources.read(self.source)
        self._tokens = Tokens(contents.about, contents.sentencepiece)
        self._tensors = {name: self._weight(name, x) for name, x in contents.weights.items()}
        # This is a weight, so that whatever sets the others sets it too.
        self._filled = self.add_weight((), "ones", trainable=False, name="filled")
        self.width = contents.weights[WORDS].shape[1]
        # As in Keras's own layers of strings, which also take lists.
        self.supports_jit = self._convert_input_args = False
        self._allow_non_tensor_positional_args = self.built = True

    def _weight(self, name: str, value: np.ndarray) -> keras.Variable:
        def initial(shape: Shape, dtype: str | None = None) -> np.ndarray:
            return value

        return self.add_weight(value.shape, initial, trainable=name != WORDS, name=name)

    def _transformer(self) -> Transformer:
        weights = {name: weight.value for name, weight in self._tensors.items()}
        return Transformer(weights, **self._tokens.about.transformer)

    def call(self, inputs: Tensor, training: bool = False) -> Tensor:
        self._fill()
        texts = tf.convert_to_tensor(inputs, tf.string)
        valid = tf.strings.unicode_transcode(tf.reshape(texts, (-1,)), "UTF-8", "UTF-8")
        features = self._transformer()(self._tokens(valid), training and self.trainable)
        return tf.reshape(features, (*keras.ops.shape(texts), self.width))

    def compute_output_spec(self, inputs: Tensor, training: bool = False) -> keras.KerasTensor:
        if inputs.dtype != "string":
            raise ValueError(
                'Expected strings, as from `keras.Input((), dtype="string")`. '
                f"Received: {inputs.dtype}"
            )
        return keras.KerasTensor((*inputs.shape, self.width))

    def _fill(self) -> None:
        """Reads the weights of a layer that was made from a config, if nothing has set them."""
        with tf.init_scope():
            if self._filled.numpy():
                return
            contents = sources.read(self.source)
            if contents.about != self._tokens.about:
                raise ValueError(f"{self.source!r} is no longer the encoder that this layer had.")
            for name, weight in self._tensors.items():
                weight.assign(contents.weights[name])
            self._filled.assign(1.0)

    def save_own_variables(self, store: Any) -> None:
        self._fill()
        super().save_own_variables(store)

    def load_own_variables(self, store: Any) -> None:
        super().load_own_variables(store)
        self._filled.assign(1.0)  # No file makes the layer fetch anything.

    def get_config(self) -> Config:
        arrays = Contents(self._tokens.about, {}, self._tokens.sentencepiece).arrays()
        np.savez_compressed(file := io.BytesIO(), **arrays)  # type: ignore[arg-type]
        return super().get_config() | {
            "source": self.source,
            "description": base64.b64encode(file.getvalue()).decode(),
            "shapes": [[name, *weight.shape] for name, weight in self._tensors.items()],
        }

    @classmethod
    def from_config(cls, config: Config) -> Self:
        options = dict(config)
        source, file = options.pop("source"), base64.b64decode(options.pop("description"))
        contents = Contents.of_arrays(dict(np.load(io.BytesIO(file), allow_pickle=False)))
        zeros = {name: np.zeros(shape, np.float32) for name, *shape in options.pop("shapes")}
        layer = cls(dataclasses.replace(contents, weights=zeros), **options)
        layer.source = source
        layer._filled.assign(0.0)
        return layer
