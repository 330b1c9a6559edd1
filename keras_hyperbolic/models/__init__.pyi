from .hierarchy.model import build_hierarchy_model as build_hierarchy_model
from .jose.model import build_jose_model as build_jose_model
from .map.model import build_map_model as build_map_model
from .sentences.model import build_sentence_model as build_sentence_model
from .words.model import build_word_model as build_word_model
