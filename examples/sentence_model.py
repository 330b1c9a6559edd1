"""The sentence model through its builder, tf.data and `fit`, with an encoder of your own."""

from pydoc_data.topics import topics

import keras

import keras_hyperbolic as kh

keras.utils.set_random_seed(0)
pages = {name: topics[name] for name in ("calls", "exceptions", "function", "import", "try")}
sentences = kh.data.Sentences.read(pages, max_size=300)
# Leave `encoder` out for the paper's bidirectional GRU.
bag_of_words = keras.Sequential(
    [
        keras.layers.Embedding(len(sentences.vocabulary) + 2, 32, mask_zero=True),
        keras.layers.GlobalAveragePooling1D(),
    ]
)
model = kh.models.build_sentence_model(sentences, dim=10, word_dim=32, encoder=bag_of_words)
# XLA compiles a step for each length of sentence, which only a longer run repays.
model.compile(model.optimizer, jit_compile=False)
dataset = kh.data.sentence_dataset(sentences, seed=0, batch_size=32, negatives=32)
losses = model.fit(dataset, epochs=3, verbose=0).history["loss"]
print(f"loss from {losses[0]:.3f} to {losses[-1]:.3f}")

radius = kh.geometry.poincare.radius(model.points([sentences.ids(1)]))[0]
print(f"radius {radius:.2f}: {sentences.text(1)}")
