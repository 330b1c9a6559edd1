"""JoSE on 20 Newsgroups, Movie Review and Wikipedia, beside gensim."""

import itertools

import numba
import numpy as np
from common import Folders, main, report, similarities, step_seconds, timed, token_lists, train

import keras_hyperbolic as kh
from keras_hyperbolic.data import labels
from keras_hyperbolic.geometry import sphere
from keras_hyperbolic.io import documents
from keras_hyperbolic.models.jose.sampler import JoseSampler
from keras_hyperbolic.training.fused.products import multiply

NEWS = "20news/20news-bydate.tar.gz"
REVIEWS = "movie_reviews/review_polarity.tar.gz"
SKIP_GRAM = {"sg": 1, "window": 10, "negative": 2, "workers": 2}


def _skip_gram(
    corpus: kh.data.Corpus, epochs: int, **changes: int
) -> tuple[kh.vectors.Vectors, float]:
    from gensim.models import Word2Vec

    text, peer = token_lists(corpus), Word2Vec(**SKIP_GRAM | changes)
    peer.build_vocab(text)
    seconds = timed(peer.train, text, total_examples=len(text), epochs=epochs)[1]
    return kh.vectors.Vectors(peer.wv.index_to_key, peer.wv.vectors, "euclidean"), seconds


def speed(folders: Folders) -> None:
    """The default command, against the mean of a gensim pass before it and one after."""
    corpus, run = kh.data.Corpus.from_files(folders.data / NEWS), folders.work / "news"
    before = _skip_gram(corpus, 1)[1]
    ours = train("jose", folders.data / NEWS, run)
    peer_pass, trained = (before + _skip_gram(corpus, 1)[1]) / 2, kh.load(run)
    documents, known = trained.tables["documents"], labels.from_folders(corpus.keys)
    report(
        "20 Newsgroups",
        **ours,
        products_a_pass=_products(kh.data.jose_dataset(corpus).sampler, trained.settings["dim"]),
        gensim_pass=peer_pass,
        times_faster=peer_pass / ours["seconds_a_pass"],
        command_times_faster=trained.settings["epochs"] * peer_pass / ours["seconds"],
        nmi=kh.evaluation.clustering(documents.vectors, known.labels, 3)["k-means"]["nmi"],
    )


def _products(sampler: JoseSampler, dim: int) -> float:
    """The seconds that a pass's matrix products take by themselves, in the cache of one core."""

    @numba.njit
    def repeat(times, centres, joint, turned, scores):
        for _ in range(times):
            multiply(centres, turned, scores)
            multiply(scores, joint, centres)
            multiply(scores.T, centres, joint)

    both, block = sampler.block + sampler.negatives, sampler.block
    shapes = (both, dim), (block, dim), (dim, block), (both, block)
    arrays = [np.zeros(shape, np.float32) for shape in shapes]
    repeat(1, *arrays)
    return timed(repeat, sampler.steps_per_epoch * sampler.rows, *arrays)[1]


def scores(folders: Folders) -> None:
    if not (folders.work / "news").exists():
        train("jose", folders.data / NEWS, folders.work / "news")
    run = kh.load(folders.work / "news")
    known = labels.from_folders(run.tables["documents"].keys)
    trained = run.model.documents.embeddings.numpy()
    for name, vectors in ("stored", run.tables["documents"].vectors), ("trained alone", trained):
        clustering = kh.evaluation.clustering(vectors, known.labels, 3)
        f1 = kh.evaluation.classification(vectors, known.labels, known.test)
        report(f"JoSE, 20 Newsgroups, {name}", **clustering, **f1)


def _baselines(corpus: kh.data.Corpus) -> dict[str, np.ndarray]:
    from gensim.models.doc2vec import Doc2Vec, TaggedDocument

    spans = itertools.pairwise(corpus.offsets)
    tagged = [TaggedDocument(corpus.tokens(slice(*span)), [i]) for i, span in enumerate(spans)]
    doc2vec = Doc2Vec(tagged, dm=0, workers=2, epochs=20).dv.vectors
    words = _skip_gram(corpus, 5)[0][corpus.vocabulary.words]
    weights = 1e-3 / (1e-3 + corpus.vocabulary.counts / corpus.offsets[-1])
    sif = corpus.sums(words * weights[:, None]) / np.maximum(np.diff(corpus.offsets), 1)[:, None]
    common = np.linalg.svd(sif, full_matrices=False)[2][0]
    found = {
        "Doc2Vec": doc2vec,
        "averaged word2vec": corpus.sums(words),
        "SIF": sphere.tangent(common, sif),
    }
    return {name: sphere.normalize(vectors) for name, vectors in found.items()}


def baselines(folders: Folders) -> None:
    corpus = kh.data.Corpus.from_files(folders.data / NEWS)
    known = labels.from_folders(corpus.keys)
    for name, vectors in _baselines(corpus).items():
        scores = kh.evaluation.classification(vectors, known.labels, known.test)
        report(
            f"{name}, 20 Newsgroups", **kh.evaluation.clustering(vectors, known.labels, 3), **scores
        )


def reviews(folders: Folders) -> None:
    corpus = kh.data.Corpus.from_files(folders.data / REVIEWS)
    known = labels.from_folders(corpus.keys)
    runs = {f"JoSE, seed {i}": kh.train_jose(corpus, seed=i, verbose=False) for i in range(3)}
    ours = {name: run.tables["documents"].vectors for name, run in runs.items()}
    alone = {
        f"{name}, trained alone": r.model.documents.embeddings.numpy() for name, r in runs.items()
    }
    _score_reviews(ours | alone, known)


def review_baselines(folders: Folders) -> None:
    corpus = kh.data.Corpus.from_files(folders.data / REVIEWS)
    _score_reviews(_baselines(corpus), labels.from_folders(corpus.keys))


def _score_reviews(tables: dict[str, np.ndarray], known: labels.Labels) -> None:
    for name, vectors in tables.items():
        scores = kh.evaluation.classification(vectors[known.rows], known.labels)
        report(f"{name}, Movie Review", **scores)


def unseen(folders: Folders) -> None:
    keys, texts = documents.read_whole(folders.data / NEWS)
    known = labels.from_folders(keys)
    run = kh.train_jose(list(itertools.compress(texts, ~known.test)), verbose=False)
    vectors = np.zeros((len(keys), 100))
    vectors[~known.test] = run.tables["documents"].vectors
    vectors[known.test] = run.embed(list(itertools.compress(texts, known.test))).vectors
    report("unseen test posts", **kh.evaluation.classification(vectors, known.labels, known.test))


def wikipedia(folders: Folders) -> None:
    corpus = kh.data.Corpus.from_files(folders.data / "wikipedia/enwiki-AA.tar.gz")
    for preset in ("paper", "words"):
        run, seconds = timed(kh.train_jose, corpus, preset=preset, epochs=5, verbose=False)
        for table in ("words", "centres"):
            scores = similarities(run.tables[table], folders.data)
            report(f"JoSE's {table}, preset {preset}", seconds=seconds, **scores)
    for window in (10, 3):  # The two presets' windows.
        vectors, seconds = _skip_gram(corpus, 5, window=window)
        report(
            f"skip-gram, window {window}", seconds=seconds, **similarities(vectors, folders.data)
        )


def lengths(folders: Folders) -> None:
    """The same tokens as a million short documents, and as long ones."""
    wiki = kh.data.Corpus.from_files(folders.data / "wikipedia/enwiki-AA.tar.gz")
    tokens, rng = wiki.tokens(slice(0, 12_000_000)), np.random.default_rng(0)
    for count in (12_000, 1_000_000):
        cuts = np.r_[0, np.cumsum(rng.multinomial(len(tokens), np.full(count, 1 / count)))]
        corpus = kh.data.Corpus.from_texts(
            " ".join(tokens[a:b]) for a, b in itertools.pairwise(cuts)
        )
        dataset = kh.data.jose_dataset(corpus)
        seconds = step_seconds(kh.models.build_jose_model(corpus), dataset, 640)
        report(f"{count} documents", tokens_a_second=len(tokens) / (seconds * len(dataset)))


def scaling(folders: Folders) -> None:
    """One pass over 20 Newsgroups, and over ten times its tokens with the same vocabulary."""
    posts = documents.read_whole(folders.data / NEWS)[1]
    for copies, length in ((1, 1), (1, 10), (10, 1)):  # Only copies make a table grow.
        text = "".join(" ".join(post.split() * length) + "\n" for post in posts)
        (path := folders.work / "copies.txt").write_text(text * copies, "utf-8")
        flags = "--epochs", 1, "--min-count", 5 * copies * length
        result = train("jose", path, folders.work / "copies", *flags)
        report(f"{copies} copies, {length} times as long", **result)


if __name__ == "__main__":
    main(
        __doc__,
        speed,
        scores,
        baselines,
        reviews,
        review_baselines,
        unseen,
        wikipedia,
        lengths,
        scaling,
    )
