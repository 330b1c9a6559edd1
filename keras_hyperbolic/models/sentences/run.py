"""A trained sentence encoder."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from keras_hyperbolic import evaluation, serving, vectors
from keras_hyperbolic.data.sentences import Sentences
from keras_hyperbolic.io import files, nli, trees
from keras_hyperbolic.io.files import PathLike
from keras_hyperbolic.models.sentences.sampler import CONTEXT, held_out_examples
from keras_hyperbolic.runs.text import TextRun, by_name
from keras_hyperbolic.vectors.table import Vectors

SAMPLE = 20_000
"""How many of the training sentences a run keeps, to search among."""


class SentenceRun(TextRun):
    """The tables `sentences`, an even sample of those trained on, and `words`."""

    kind = "sentences"
    pictures = ("radius", "curves")

    @classmethod
    def _of(
        cls,
        model: Any,
        sentences: Sentences,
        held_out: Mapping[str, np.ndarray],
        settings: Mapping[str, Any],
        history: Mapping[str, list[float]],
    ) -> "SentenceRun":
        words, geometry = sentences.vocabulary, settings["geometry"]
        sample = {
            sentences.text(i): i for i in range(0, len(sentences), 1 + len(sentences) // SAMPLE)
        }
        points = model.points([sentences.ids(i) for i in sample.values()])
        tables = {
            "sentences": Vectors(list(sample), points, geometry, metric="cosine"),
            "words": Vectors(words.words, model.word_points(), geometry, metric="cosine"),
        }
        stored = {f"held_out.{name}": array for name, array in held_out.items()}
        stored |= {"counts": words.counts, "training_counts": sentences.counts()}
        return cls(settings, tables, history, model, stored)

    def embed(self, texts: Any, **reading: Any) -> Vectors:
        """A vector for each text, whatever its batch. One with no known word is unknown."""
        corpus = self._read(texts, **reading)
        sentences = [corpus.document(i) for i in range(len(corpus))]
        known = np.array([(ids < self.vocabulary.unknown).any() for ids in sentences], bool)
        points = self.model.points(sentences) * known[:, None]
        return Vectors(corpus.keys, points, self.vectors.geometry, metric="cosine", known=known)

    def table_of(self, sentences: Sequence[str]) -> Vectors:
        """Your own sentences keyed by themselves, for `most_similar` and `chain`."""
        return self.embed({sentence: sentence for sentence in sentences})

    def parse(self, tree: str) -> str:
        """A bracketed tree laid out with each phrase's radius, as in the paper's Figure 3."""
        nodes = trees.parse([tree], "The tree")
        radii = self.vectors.radius(self.embed([node.text for node in nodes]).vectors)
        lines = (
            f"{'  ' * n.depth}{r:.2f} {n.label}: {n.text}"
            for n, r in zip(nodes, radii, strict=True)
        )
        return "\n".join(lines)

    def _query(self, key: str, table: Vectors) -> Any:
        if key in table or table is self.tables["words"]:
            return super()._query(key, table)
        if not (embedded := self.embed([key])).known[0]:
            raise ValueError(f"{key!r} has no known word.")
        return embedded.vectors[0]

    def _sentences(self, paths: Sequence[PathLike], **reading: Any) -> Sentences:
        same = {name: self.settings[name] for name in ("layout", "tokenizer")}
        return Sentences.read(list(map(Path, paths)), vocabulary=self.vocabulary, **same, **reading)

    def _evaluate_perplexity(self, *texts: PathLike, **reading: Any) -> dict[str, Any]:
        """Give text, or nothing for the documents that training held out."""
        examples = {
            k.removeprefix("held_out."): v
            for k, v in self._data.items()
            if k.startswith("held_out.")
        }
        examples = held_out_examples(self._sentences(texts, **reading)) if texts else examples
        if not len(examples.get("weights", ())):
            raise ValueError("No held-out sentence has a neighbour. Give some text to score.")
        targets = examples["neighbors"][..., CONTEXT:-CONTEXT][examples["weights"] > 0] - 1
        counts = self._data["training_counts"] + 1
        shuffled = examples | {
            "sentences": np.random.default_rng(0).permutation(examples["sentences"])
        }
        scores = {
            "perplexity": evaluation.perplexity(self.model.word_losses(examples)),
            "with_shuffled_sentences": evaluation.perplexity(self.model.word_losses(shuffled)),
            "unigram": evaluation.perplexity(-np.log(counts[targets] / counts.sum())),
            "words": len(targets),
        }
        if self.vectors.geometry == "poincare":
            scores["lambda_1"], scores["lambda_2"] = self.model.lambdas.numpy().tolist()
        return scores

    def _evaluate_next_sentence(
        self, text: PathLike, *more: PathLike, **reading: Any
    ) -> dict[str, Any]:
        """Give two or more documents that training did not see."""
        sentences = self._sentences([text, *more], **reading)
        return evaluation.next_sentence(
            lambda rows: self.model.points([sentences.ids(i) for i in rows]), sentences.documents
        )

    def _evaluate_tree_height(
        self, treebank: PathLike, *more: PathLike, **reading: Any
    ) -> dict[str, Any]:
        """Give files, folders or archives of bracketed trees."""
        results = {}
        for name, path in by_name(treebank, *more).items():
            nodes = trees.read_trees(path, **reading)
            phrases = self.table_of([node.text for node in nodes])
            results[name] = evaluation.tree_height(
                phrases.radius(phrases[[n.text for n in nodes]]), nodes
            )
        return results

    def _evaluate_classification(
        self, first: PathLike, second: PathLike, *more: PathLike, encoding: str | None = None
    ) -> dict[str, Any]:
        """Give a file for each class, with a sentence a line."""
        classes = [
            [line for line in files.read_lines(path, encoding) if line.strip()]
            for path in (first, second, *more)
        ]
        table = self.embed([line for lines in classes for line in lines])
        labels = np.repeat(np.arange(len(classes)), list(map(len, classes)))
        return evaluation.kernel_classification(table.vectors, labels, table.geometry)

    def _evaluate_nli(
        self, first: PathLike, second: PathLike, *more: PathLike, **reading: Any
    ) -> dict[str, Any]:
        """Give the files to train on, and last the file to test on."""
        *training, test = (nli.read_nli(path, **reading) for path in (first, second, *more))
        splits = [list(dict.fromkeys(pair for pairs in training for pair in pairs)), test]
        table = self.table_of([text for pairs in splits for pair in pairs for text in pair[:2]])
        train_pairs, test_pairs = (
            (table[[p[0] for p in pairs]], table[[p[1] for p in pairs]], [p[2] for p in pairs])
            for pairs in splits
        )
        return evaluation.pair_classification(train_pairs, test_pairs)

    def _plot_radius(self) -> Any:
        lengths = np.array([key.count(" ") + 1 for key in self.vectors.keys])
        return vectors.plots.radius(self.vectors, lengths, "tokens in the sentence")

    def _signatures(self) -> Any:
        return serving.Sentences(
            self.model.encoder,
            self.vocabulary.words,
            self.vectors.geometry,
            self.settings["tokenizer"],
        )
