"""One run from those of several workers, each of which has its own documents."""

import dataclasses
import itertools

from keras_hyperbolic.data.workers import Workers
from keras_hyperbolic.models.jose.data import JoseData
from keras_hyperbolic.runs.data import StoredModel
from keras_hyperbolic.vectors.table import Vectors


def joined(data: JoseData, workers: Workers) -> JoseData:
    """The whole run for the first worker. Any other keeps the run of its own documents."""
    own, model = data.tables["documents"], data.model.get()
    in_turns = itertools.chain.from_iterable(itertools.zip_longest(*workers.gather(own.keys)))
    keys = [key for key in in_turns if key is not None]
    trained = workers.joined(model.documents.embeddings.numpy())
    if not workers.share.worker:
        model = model.with_documents(trained)
    del trained
    vectors, known = workers.joined(own.vectors), workers.joined(own.known)
    telling = None if data.telling is None else workers.joined(data.telling)
    if workers.share.worker:
        return data
    tables = data.tables | {"documents": Vectors(keys, vectors, "sphere", known=known)}
    return dataclasses.replace(data, tables=tables, model=StoredModel(model), telling=telling)
