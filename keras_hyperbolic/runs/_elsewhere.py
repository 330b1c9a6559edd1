"""The names of `kh.runs` that are defined in other packages."""

from keras_hyperbolic.models.hierarchy.run import HierarchyRun as HierarchyRun
from keras_hyperbolic.models.jose.run import JoseRun as JoseRun
from keras_hyperbolic.models.sentences.run import SentenceRun as SentenceRun
from keras_hyperbolic.models.words.run import WordRun as WordRun
from keras_hyperbolic.training.registry import load as load
