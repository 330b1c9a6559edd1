"""A word run's signatures."""

from typing import TYPE_CHECKING

import tensorflow as tf

from keras_hyperbolic.serving import text as strings
from keras_hyperbolic.serving.table import Table

if TYPE_CHECKING:
    from keras_hyperbolic.models.words.run import WordRun


def signatures(run: "WordRun") -> tf.Module:
    return Table(run.vectors, strings.Tokenizer(run.settings["tokenizer"]))
