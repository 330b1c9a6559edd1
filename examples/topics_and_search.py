"""Finds the topics of a pile of texts, and searches it.

    python examples/topics_and_search.py train.csv

The data is HWU64 (Liu et al. 2019): requests to a home assistant, each with its scenario, from
github.com/xliuhw/NLU-Evaluation-Data. It is expected as one comma-separated table with a header and
the columns `text` and `scenario`. Any texts will do, with `--label` for another column. The labels
serve only to score the results.
"""

import argparse
import csv
from collections.abc import Iterable
from pathlib import Path

import numpy as np
from sklearn.cluster import KMeans
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import normalized_mutual_info_score
from sklearn.preprocessing import normalize

import keras_hyperbolic as kh

parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
parser.add_argument("table", type=Path)
parser.add_argument("--label", default="scenario", help="the column of true topics")
parser.add_argument("--epochs", type=int, default=20)
args = parser.parse_args()

"""## Read the texts

A twentieth is set aside, to be the queries of the search.
"""

with args.table.open(encoding="utf-8-sig", newline="") as file:
    rows = list(csv.DictReader(file))
asked, kept = np.split(np.random.default_rng(0).permutation(len(rows)), [len(rows) // 20])
texts, queries = ([rows[row]["text"] for row in part] for part in (kept, asked))
labels, wanted = (np.array([rows[row][args.label] for row in part]) for part in (kept, asked))
print(f"{len(texts):,} texts with {len(set(labels))} labels, and {len(queries):,} queries")

"""## Train

JoSE puts words and documents on one sphere. In short texts, words such as "what" and "my" would
decide too much, so they are left out. A document's key here is its position in `texts`.
"""

documents = {str(position): text for position, text in enumerate(texts)}
run = kh.train_jose(documents, stop_words="english", epochs=args.epochs, verbose=False)

"""## Find the topics

Given no number, `cluster` chooses one. Each topic is named by its most telling words.
"""

topics = run.cluster()
print(f"{len(topics.words)} topics, of which the largest are:")
for topic, words in enumerate(topics.words[:5]):
    print(f"{np.sum(topics.labels == topic):>7,}  {' '.join(words[:5])}")

"""## Search

A query is any text. Its answers are keys and their cosines, the nearest first, and there are none
if it has no known word.
"""

found = [[int(key) for key, _ in answers] for answers in run.search(queries, k=10)]
print(f"{queries[0]!r} finds {[texts[position] for position in found[0][:3]]}")

"""## Compare with TF-IDF

The baseline drops stop words too. It clusters an SVD of TF-IDF into as many topics as we chose, and
searches by the cosine of TF-IDF itself. NMI is 1 where the topics are the labels, and the precision
is the share of ten answers that have the query's label.
"""

tf_idf = TfidfVectorizer(stop_words="english", sublinear_tf=True)
weights = tf_idf.fit_transform(texts)
axes = TruncatedSVD(min(100, weights.shape[1] - 1), random_state=0).fit_transform(weights)
clusters = KMeans(len(topics.words), n_init=10, random_state=0).fit_predict(normalize(axes))
matches = np.argsort(-(tf_idf.transform(queries) @ weights.T).toarray(), kind="stable")[:, :10]


def report(method: str, groups: np.ndarray, answers: Iterable[list[int]]) -> None:
    hits = [np.sum(labels[some] == label) for some, label in zip(answers, wanted, strict=True)]
    nmi = normalized_mutual_info_score(labels, groups)
    print(f"{method:<8}{nmi:>8.3f}{np.mean(hits) / 10:>14.3f}")


print(f"{'':<8}{'NMI':>8}{'precision@10':>14}")
report("TF-IDF", clusters, matches.tolist())
report("JoSE", topics.labels, found)
