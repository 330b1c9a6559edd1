"""Poincaré word vectors on a stand-in for text8, beside gensim's skip-gram."""

from pathlib import Path

from common import Folders, main, report, similarities, timed, token_lists, train

import keras_hyperbolic as kh

CORPUS = "wikipedia/wiki-text8style.gz"
HYPERLEX = ("hyperlex/splits/random/hyperlex_test_all_random.txt", "hyperlex/hyperlex-all.txt")


def _scores(run: kh.runs.WordRun, data: Path) -> dict[str, object]:
    entailment = run.evaluate("hyperlex", *(data / path for path in HYPERLEX))
    return (
        similarities(run.vectors, data) | entailment | {"radius": run.evaluate("radius-frequency")}
    )


def _skip_gram(folders: Folders) -> float:
    from gensim.models import Word2Vec

    text = token_lists(kh.data.Corpus.from_files(folders.data / CORPUS))
    peer = Word2Vec(sg=1, workers=2)
    peer.build_vocab(text)
    seconds = timed(peer.train, text, total_examples=len(text), epochs=5)[1]
    words = kh.vectors.Vectors(peer.wv.index_to_key, peer.wv.vectors, "euclidean")
    rated = {path: kh.data.read_word_pairs(folders.data / path) for path in HYPERLEX}
    cosines = {path: kh.evaluation.word_similarity(words, pairs) for path, pairs in rated.items()}
    report("skip-gram", seconds=seconds, **similarities(words, folders.data), **cosines)
    return seconds


def speed(folders: Folders) -> None:
    """The default command, against five passes of gensim's skip-gram."""
    ours, peer = train("words", folders.data / CORPUS, folders.work / "words"), _skip_gram(folders)
    scores = _scores(kh.load(folders.work / "words"), folders.data)
    report("train words", **ours, share_of_skip_gram=ours["seconds"] / peer, **scores)


def defaults(folders: Folders) -> None:
    corpus = kh.data.Corpus.from_files(folders.data / CORPUS)
    for name, epochs in ("untrained", 0), ("defaults", 1):
        run, seconds = timed(kh.train_words, corpus, epochs=epochs, verbose=False)
        report(f"{name} d=100", seconds=seconds, **_scores(run, folders.data))
    _samples(run)


def _samples(run: kh.runs.WordRun) -> None:
    """Like the paper's Tables 2 and 3."""
    for word in ("vapor", "mercedes", "forties", "eruption", "palladium", "employment"):
        report(f"nearest {word}", words=[near for near, _ in run.neighbors(word, 5)])
    for part in ("bank", "music", "dog", "great"):
        commonest = [word for word in run.vectors.keys if part in word][:6]
        report(f"words with {part}", radii=dict(run.vectors.by_radius(commonest)))


def paper(folders: Folders) -> None:
    """On the corpus's first 6 million tokens, as each step of Adam rewrites the whole table."""
    import keras

    tokens = kh.data.Corpus.from_files(folders.data / CORPUS).tokens(slice(6_000_000))
    corpus = kh.data.Corpus.from_texts([" ".join(tokens)])
    words = kh.data.Cooccurrences(corpus, 1).vocabulary.words

    class Scores(keras.callbacks.Callback):
        def on_epoch_end(self, epoch: int, logs: object = None) -> None:
            table = kh.vectors.Vectors(words, self.model.points(len(words)))
            report(f"paper preset d=20, pass {epoch + 1}", **similarities(table, folders.data))

    run = kh.train_words(corpus, preset="paper", dim=20, callbacks=[Scores()])
    report("paper preset d=20", **_scores(run, folders.data))


if __name__ == "__main__":
    main(__doc__, speed, defaults, paper)
