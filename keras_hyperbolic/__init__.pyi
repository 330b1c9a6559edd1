from . import constraints as constraints
from . import data as data
from . import evaluation as evaluation
from . import geometry as geometry
from . import layers as layers
from . import losses as losses
from . import manifolds as manifolds
from . import metrics as metrics
from . import models as models
from . import optimizers as optimizers
from . import vectors as vectors
from .layers import PoincareDistance as PoincareDistance
from .layers import PoincareReparam as PoincareReparam
from .layers import SphereNormalize as SphereNormalize
from .optimizers import RiemannianSphereSGD as RiemannianSphereSGD

__version__: str
from . import distribute as distribute
from . import runs as runs
from . import tuning as tuning
from .models.hierarchy.recipe import train_hierarchy as train_hierarchy
from .models.jose.recipe import train_jose as train_jose
from .models.map.recipe import train_map as train_map
from .models.sentences.recipe import train_sentences as train_sentences
from .models.words.recipe import train_words as train_words
from .runs.run import load as load
from .training.by_name import train as train
