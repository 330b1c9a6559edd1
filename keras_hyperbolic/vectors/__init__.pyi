from .bands import Bands as Bands
from .exchange import load_word2vec as load_word2vec
from .exchange import save_npz as save_npz
from .exchange import save_projector as save_projector
from .exchange import save_word2vec as save_word2vec
from .table import Vectors as Vectors
