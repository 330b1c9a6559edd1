from ._elsewhere import HierarchyRun as HierarchyRun
from ._elsewhere import JoseRun as JoseRun
from ._elsewhere import SentenceRun as SentenceRun
from ._elsewhere import WordRun as WordRun
from ._elsewhere import load as load
from .run import Run as Run
