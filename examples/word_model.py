"""Poincaré word vectors through the builder, tf.data and `fit`, on Python's own help pages."""

from pydoc_data.topics import topics

import keras_hyperbolic as kh

graph = kh.data.Cooccurrences(kh.data.Corpus.from_texts(topics))
model = kh.models.build_word_model(graph, dim=20)
losses = model.fit(kh.data.word_dataset(graph, seed=0), epochs=2, verbose=0).history["loss"]
print(f"loss from {losses[0]:.3f} to {losses[-1]:.3f}")

words = graph.vocabulary.words
vectors = kh.vectors.Vectors(words, model.points(len(words)), metric="cosine")
print("near exception:", vectors.most_similar("exception", topn=3))
print("most general:", vectors.by_radius()[:3])
