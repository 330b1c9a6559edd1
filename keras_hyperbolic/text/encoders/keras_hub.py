"""The encoder in an archive that keras-hub saved."""

import zipfile

from keras_hyperbolic.text.encoders import presets
from keras_hyperbolic.text.encoders.pretrained import Pretrained

BERT = presets.BERT


def read_bert(archive: zipfile.ZipFile, from_0_2: bool) -> Pretrained:
    return Pretrained(presets.read_bert(archive, from_0_2))
