from ..models.hierarchy.run import HierarchyRun as HierarchyRun
from ..models.jose.run import JoseRun as JoseRun
from ..models.map.run import MapRun as MapRun
from ..models.sentences.run import SentenceRun as SentenceRun
from ..models.words.run import WordRun as WordRun
from .run import Run as Run
