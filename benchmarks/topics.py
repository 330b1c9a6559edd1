"""Topics from seed words, new texts in found topics, their tree, and scripts without spaces."""

import csv
import gettext
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
from common import Folders, command, main, report, timed
from sklearn import cluster, decomposition, feature_extraction, metrics

import keras_hyperbolic as kh
from keras_hyperbolic.geometry import sphere
from keras_hyperbolic.io import documents

NEWSGROUP_SEEDS = {
    "alt.atheism": "atheism atheists",
    "comp.graphics": "graphics image polygon",
    "comp.os.ms-windows.misc": "windows microsoft",
    "comp.sys.ibm.pc.hardware": "pc motherboard ide",
    "comp.sys.mac.hardware": "mac apple",
    "comp.windows.x": "xterm motif widget",
    "misc.forsale": "sale shipping offer",
    "rec.autos": "car cars engine",
    "rec.motorcycles": "motorcycle bike",
    "rec.sport.baseball": "baseball pitching",
    "rec.sport.hockey": "hockey nhl",
    "sci.crypt": "encryption cryptography",
    "sci.electronics": "electronics circuit voltage",
    "sci.med": "medical disease doctor",
    "sci.space": "space nasa orbit",
    "soc.religion.christian": "christian church jesus",
    "talk.politics.guns": "gun guns firearms",
    "talk.politics.mideast": "israel arab armenian",
    "talk.politics.misc": "politics clinton government",
    "talk.religion.misc": "religion morality cult",
}
NEWS_SEEDS = {
    "1": "government war minister",
    "2": "sports game team",
    "3": "business company market",
    "4": "technology software science",
}
"""World, sports, business, and science. The seeds were written before any score was seen."""

SUBJECTS = {
    "computers": ("comp.",),
    "recreation": ("rec.",),
    "science": ("sci.",),
    "for sale": ("misc.",),
    "politics": ("talk.politics",),
    "religion": ("alt.", "soc.", "talk.religion"),
}
"""The six groups of the newsgroups, as the data set's page has them."""
CATALOGUES = ("apt", "dpkg", "glib20", "gtk30", "system-config-printer")
LOCALES = Path("/usr/share/locale")

nmi = metrics.normalized_mutual_info_score


def _newsgroups(data: Path) -> tuple[list[str], np.ndarray]:
    keys, texts = documents.read_whole(data / "20news/20news-bydate.tar.gz")
    return texts, np.array([key.split("/")[1] for key in keys])


def _news(data: Path) -> tuple[list[str], np.ndarray]:
    with (data / "short_texts/ag_news_test.csv").open(encoding="utf-8", newline="") as file:
        labels, titles, texts = zip(*csv.reader(file), strict=True)
    return [f"{a} {b}".replace("\\", " ") for a, b in zip(titles, texts, strict=True)], np.array(
        labels
    )


def _requests(data: Path, part: str = "train") -> tuple[list[str], np.ndarray]:
    rows = json.loads((data / "short_texts/clinc150/data_full.json").read_bytes())[part]
    return [text for text, _ in rows], np.array([label for _, label in rows])


def _run(folders: Folders, name: str, texts: list[str]) -> kh.runs.JoseRun:
    if not (folders.work / name).exists():
        kh.train_jose(texts, folders.work / name, verbose=False)
    return kh.load(folders.work / name, kh.runs.JoseRun)


def _tf_idf(texts: list[str], others: list[str] | None = None, **options: object) -> np.ndarray:
    """100 axes of TF-IDF, for `texts` and then `others`."""
    options = options or {"stop_words": "english"}
    words = feature_extraction.text.TfidfVectorizer(sublinear_tf=True, min_df=2, **options)
    axes = decomposition.TruncatedSVD(100, random_state=0).fit(words.fit_transform(texts))
    return sphere.normalize(axes.transform(words.transform(texts + (others or []))))


def seeds(folders: Folders) -> None:
    """Accuracy, beside that of the nearest seed."""
    for name, read, words in ("news", _newsgroups, NEWSGROUP_SEEDS), ("ag", _news, NEWS_SEEDS):
        texts, labels = read(folders.data)
        run, names = _run(folders, name, texts), np.array(list(words))
        found = [run.cluster(seeds=words, seed=seed) for seed in range(3)]
        scores = {"ours": np.mean([names[x.labels] == labels for x in found])}
        nearest = run.tables["documents"].vectors @ run.embed(list(words.values())).vectors.T
        axes = _tf_idf(texts, list(words.values()))
        by_tf_idf = axes[: len(texts)] @ axes[len(texts) :].T
        peers = {"nearest_seed": nearest, "tf_idf": by_tf_idf}
        scores |= {peer: np.mean(names[x.argmax(axis=1)] == labels) for peer, x in peers.items()}
        report(f"seeds, {name}", **scores)


def assign(folders: Folders) -> None:
    """NMI of a random half that was trained on, and of the other half, which is as large."""
    for name, read in ("ag", _news), ("clinc", _requests), ("news", _newsgroups):
        texts, labels = read(folders.data)
        old, new = np.array_split(np.random.default_rng(0).permutation(len(texts)), 2)
        found = _run(folders, f"{name}-half", [texts[i] for i in old]).cluster()
        assigned = found.assign([texts[i] for i in new])
        scores = {"trained": nmi(labels[old], found.labels), "new": nmi(labels[new], assigned)}
        report(f"assign, {name}", topics=len(found.names), **scores)


def tree(folders: Folders) -> None:
    """NMI of the tree's top level with the published groups, beside Ward's method on TF-IDF."""
    domains = json.loads((folders.data / "short_texts/clinc150/domains.json").read_bytes())
    for name, read, groups in ("clinc", _requests, domains), ("news", _newsgroups, SUBJECTS):
        texts, labels = read(folders.data)
        group = {x: g for x in set(labels) for g in groups if x.startswith(tuple(groups[g]))}
        group |= {x: g for g in groups for x in groups[g]}
        truth = np.array([group[label] for label in labels])
        found, seconds = timed(_run(folders, name, texts).cluster)
        h = found.hierarchy
        top = {h.keys[a]: b for a, b in h.edges.tolist() if not h.depths[b]}
        ours = np.array([*(top[topic] for topic in found.names), -1])[found.labels]
        count, axes = len(set(top.values())), _tf_idf(texts)
        sample = np.random.default_rng(0).permutation(len(texts))[:8000]
        leaves = cluster.KMeans(len(found.names), n_init=3, random_state=0).fit(axes)
        ward = cluster.AgglomerativeClustering(count).fit_predict
        report(
            f"tree, {name}",
            topics=len(found.names),
            seconds=seconds,
            groups=count,
            ours=nmi(truth, ours),
            tf_idf_documents=nmi(truth[sample], ward(axes[sample])),
            tf_idf_clusters=nmi(
                truth, ward(sphere.normalize(leaves.cluster_centers_))[leaves.labels_]
            ),
        )


def copies(folders: Folders) -> None:
    """The number of topics in 1,500 news items, alone and with 200 copies of one reply."""
    texts = _news(folders.data)[0][:1500]
    reply = "Thank you for your message. I am out of the office until Monday and will reply then."
    for name, added in ("alone", []), ("with copies", [reply] * 200):
        found = kh.train_jose(texts + added, verbose=False).cluster()
        report(f"copies, {name}", topics=len(found.names), largest=found.sizes[:3].tolist())


def languages(folders: Folders) -> None:
    """NMI with the program that each of Debian's messages belongs to, in four languages."""
    rows = []
    for program in CATALOGUES:
        books = {
            language: gettext.translation(program, LOCALES, [language])._catalog
            for language in ("zh_CN", "ja", "th")
        }
        shared = set.intersection(*(set(book) for book in books.values()))
        for english in sorted(x for x in shared if isinstance(x, str) and len(x.split()) > 3):
            translated = {language: book[english] for language, book in books.items()}
            rows.append({"program": program, "en": english.rpartition("\x04")[2], **translated})
    labels = [row["program"] for row in rows]
    for language in ("en", "zh_CN", "ja", "th"):
        texts = [row[language] for row in rows]
        runs = [kh.train_jose(texts, seed=seed, verbose=False) for seed in range(3)]
        found = [run.cluster(len(CATALOGUES), seed=seed) for run in runs for seed in range(3)]
        axes = _tf_idf(texts, analyzer="char_wb", ngram_range=(2, 4))
        peer = cluster.KMeans(len(CATALOGUES), n_init=10, random_state=0).fit_predict(axes)
        report(
            f"languages, {language}",
            messages=len(texts),
            nmi=np.mean([nmi(labels, x.labels) for x in found]),
            nmi_of_20=np.mean([nmi(labels, run.cluster(20).labels) for run in runs]),
            character_tf_idf=nmi(labels, peer),
            without_a_vector=np.sum(found[0].labels < 0),
            words=[" ".join(words[:4]) for words in found[0].words],
        )


def search(folders: Folders) -> None:
    """The whole command, beside `import tensorflow`. Each time is the least of three."""
    line = [sys.executable, "-c", "import tensorflow"]
    importing = min(timed(subprocess.run, line, check=True)[1] for _ in range(3))
    for name, read in ("news", _newsgroups), ("ag", _news):
        if not (folders.work / name).exists():
            _run(folders, name, read(folders.data)[0])
        seconds = min(
            command("search", folders.work / name, "Oil prices")["seconds"] for _ in range(3)
        )
        report(f"search, {name}", seconds=seconds, importing=importing, ratio=seconds / importing)


if __name__ == "__main__":
    main(__doc__, seeds, assign, tree, copies, languages, search)
