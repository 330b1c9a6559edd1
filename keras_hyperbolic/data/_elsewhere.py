"""The names of `kh.data` that are defined in other packages."""

from keras_hyperbolic.io.word_pairs import WordPairs as WordPairs
from keras_hyperbolic.io.word_pairs import read_word_pairs as read_word_pairs
from keras_hyperbolic.models.hierarchy.sampler import hierarchy_dataset as hierarchy_dataset
from keras_hyperbolic.models.jose.sampler import jose_dataset as jose_dataset
from keras_hyperbolic.models.sentences.sampler import sentence_dataset as sentence_dataset
from keras_hyperbolic.models.words.sampler import word_dataset as word_dataset
