"""What a sentence run can be evaluated on."""

import functools
from typing import Any

import numpy as np

from keras_hyperbolic import evaluation
from keras_hyperbolic._utils.typing import Scores
from keras_hyperbolic.data import nli, trees
from keras_hyperbolic.io import files
from keras_hyperbolic.io.files import PathLike
from keras_hyperbolic.models.sentences.data import SentenceData
from keras_hyperbolic.models.sentences.sampler import CONTEXT, held_out_examples
from keras_hyperbolic.runs.data import Task
from keras_hyperbolic.runs.text import SIMILARITY, by_name


def perplexity(data: SentenceData, *texts: PathLike, **reading: Any) -> Scores:
    """Give text, or nothing for the documents that training held out."""
    examples = data.held_out
    if texts:
        examples = held_out_examples(data.read_sentences(texts, **reading), data.memo())
    if not len(examples.get("weights", ())):
        raise ValueError("No held-out sentence has a neighbour. Give some text to score.")
    targets = examples["neighbors"][..., CONTEXT:-CONTEXT][examples["weights"] > 0] - 1
    counts = data.training_counts + 1
    name = "features" if "features" in examples else "sentences"
    shuffled = examples | {name: np.random.default_rng(0).permutation(examples[name])}
    scores = {
        "perplexity": evaluation.perplexity(data.model.get().word_losses(examples)),
        "with_shuffled_sentences": evaluation.perplexity(data.model.get().word_losses(shuffled)),
        "unigram": evaluation.perplexity(-np.log(counts[targets] / counts.sum())),
        "words": len(targets),
    }
    if not data.vectors.manifold.linear:
        scores["lambda_1"], scores["lambda_2"] = data.model.get().lambdas.numpy().tolist()
    return scores


def next_sentence(data: SentenceData, text: PathLike, *more: PathLike, **reading: Any) -> Scores:
    """Give two or more documents that training did not see."""
    sentences = data.read_sentences([text, *more], **reading)
    points = functools.partial(data.model.get().points_in, sentences, memo=data.memo())
    return evaluation.next_sentence(points, sentences.documents)


def tree_height(data: SentenceData, treebank: PathLike, *more: PathLike, **reading: Any) -> Scores:
    """Give files, folders or archives of bracketed trees."""
    results = {}
    for name, path in by_name(treebank, *more).items():
        nodes = trees.read_trees(path, **reading)
        phrases = data.table_of([node.text for node in nodes])
        results[name] = evaluation.tree_height(
            phrases.radius(phrases[[n.text for n in nodes]]), nodes
        )
    return results


def classification(
    data: SentenceData,
    first: PathLike,
    second: PathLike,
    *more: PathLike,
    encoding: str | None = None,
) -> Scores:
    """Give a file for each class, with a sentence a line."""
    classes = [
        [line for line in files.read_lines(path, encoding) if line.strip()]
        for path in (first, second, *more)
    ]
    table = data.embed([line for lines in classes for line in lines])
    labels = np.repeat(np.arange(len(classes)), list(map(len, classes)))
    return evaluation.kernel_classification(table.vectors, labels, table.manifold)


def inference(
    data: SentenceData, first: PathLike, second: PathLike, *more: PathLike, **reading: Any
) -> Scores:
    """Give the files to train on, and last the file to test on."""
    *training, test = (nli.read_nli(path, **reading) for path in (first, second, *more))
    splits = [list(dict.fromkeys(pair for pairs in training for pair in pairs)), test]
    table = data.table_of([text for pairs in splits for pair in pairs for text in pair[:2]])
    train_pairs, test_pairs = (
        (table[[p[0] for p in pairs]], table[[p[1] for p in pairs]], [p[2] for p in pairs])
        for pairs in splits
    )
    return evaluation.pair_classification(train_pairs, test_pairs)


TASKS = (
    SIMILARITY,
    Task("perplexity", perplexity, "[TEXT...]"),
    Task("next-sentence", next_sentence, "TEXT..."),
    Task("tree-height", tree_height, "TREES..."),
    Task("classification", classification, "FILE-A-CLASS..."),
    Task("nli", inference, "TRAIN... TEST"),
)
