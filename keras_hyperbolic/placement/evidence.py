"""What speaks for each node as a text's place. Each kind of evidence is `[nodes, queries]`.

A node's *members* are the texts that are known to belong at it. Those of a class are its labelled
records, and those of a parent are its children.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import tensorflow as tf
from scipy import sparse

from keras_hyperbolic._utils.typing import Tensor
from keras_hyperbolic.geometry import sphere
from keras_hyperbolic.placement.classes import Tree
from keras_hyperbolic.placement.features import Encoded, wholes
from keras_hyperbolic.placement.groups import Groups
from keras_hyperbolic.placement.known import Known
from keras_hyperbolic.placement.spelling import Spelled, Spelling, Spellings
from keras_hyperbolic.placement.texts import Examples, Text, node_items, node_texts
from keras_hyperbolic.text.encoders.base import as_words, traced
from keras_hyperbolic.text.lookup import constant

Kinds = dict[str, Tensor]
Comparison = Callable[[Tensor, Spelled], list[Tensor]]

_DECAY = 0.996  # For each subword of a description, which most often names the genus early on.
_HIDDEN = 9.0  # Taken off a similarity, it keeps a text out of any soft maximum.


class Members(NamedTuple):
    texts: list[Text]
    targets: sparse.csr_array
    """`[texts, nodes]`: 1 where each text belongs."""
    are_nodes: bool = False

    @classmethod
    def of_classes(cls, tree: Tree, examples: Examples) -> "Members":
        rows = {text: row for row, text in enumerate(dict.fromkeys(examples.texts))}
        cells = np.array([rows[text] for text in examples.texts], int), tree.nodes(examples.keys)
        ones = np.ones(len(examples), np.float32)
        return cls(list(rows), sparse.csr_array((ones, cells), (len(rows), len(tree.hierarchy))))

    @classmethod
    def of_parents(cls, tree: Tree) -> "Members":
        return cls(node_texts(tree.hierarchy), tree.parents, are_nodes=True)

    @property
    def labels(self) -> np.ndarray:
        """The nodes that have members."""
        return np.unique(self.targets.indices)


class Findings(NamedTuple):
    kinds: Kinds
    nearest: Tensor
    """`[queries, 4]`: how similar the nearest known text is, which is low for an outsider."""
    described: Tensor


class _Texts(tf.Module):
    """Known texts, to compare queries with by their meaning and by their spelling."""

    def __init__(self, texts: list[Text], known: Known, spelling: Spelling, typical: float) -> None:
        super().__init__()
        rows, self.typical = known.rows(texts), typical
        self.features = constant(known.features[rows])
        self.spelled = Spellings(known.grams[rows], spelling)

    def cosines(self, queries: Tensor) -> Tensor:
        return _cosines(self.features, queries, self.typical)

    def compared(self, features: Tensor, spelled: Spelled) -> list[Tensor]:
        return [self.cosines(features), self.spelled.cosines(spelled)]


class _Queries(NamedTuple):
    encoded: Encoded
    name: Spelled
    whole: Spelled

    def both(self, of_whole: Comparison, of_name: Comparison | None = None) -> list[Tensor]:
        """What is found for the names, and then for the whole texts, which may be the same."""
        whole = of_whole(self.encoded.whole_features, self.whole)
        same = tf.reduce_all(self.encoded.descriptions == "") & (of_name is None)
        asked = self.encoded.name_features, self.name
        return [*tf.cond(same, lambda: whole, lambda: (of_name or of_whole)(*asked)), *whole]


class Evidence(tf.Module):
    """Compares queries with a taxonomy's texts and with its nodes' members."""

    def __init__(self, tree: Tree, members: Members, known: Known, counted: int) -> None:
        """Only the first `counted` members weigh the subwords, so that later ones change none."""
        super().__init__()
        nodes, own = node_texts(tree.hierarchy), node_items(tree.hierarchy)
        items = [Text(item) for items in own for item in items]
        documents = np.unique(known.rows([*nodes, *items, *members.texts[:counted]]))
        self.spelling = Spelling(known.grams[documents])
        # The mean cosine of two texts, which differs by encoder. Cosines are rescaled from it.
        centre = known.features[known.rows(items[:: 1 + len(items) // 4096])].mean(axis=0)
        typical = min(float(centre @ centre), 0.95)

        def texts(some: list[Text]) -> _Texts:
            return _Texts(some, known, self.spelling, typical)

        self.items = self.members = self.kin = None
        if members.are_nodes:
            self.kin = _Kin(tree, nodes)
        else:
            self.items = _Items(tree, list(map(len, own)), texts(items), texts(nodes))
        if members.texts:
            names, described = [Text(text.name) for text in members.texts], texts(members.texts)
            bare = described if names == members.texts else texts(names)
            self.members = _Members(tree, members, bare, described)
        self.block = int(np.clip((1 << 19) // len(nodes), 1, 128))
        self.spec = Encoded.spec(known.features.shape[1])
        self._kernel = traced(lambda x: self._of_members(self._read(x))["kernel"], self.spec)

    def __call__(self, encoded: Encoded, visible: Tensor, ridge: Tensor, solved: bool) -> Findings:
        """Finds all kinds of evidence.

        Args:
            encoded: The queries.
            visible: `[members, queries]`, with 0 where a member is held out from a query.
            ridge: The regression's `[members, labels]` coefficients, if it has any.
            solved: Whether `ridge` is its `[queries, labels]` predictions instead.
        """
        queries, kinds = self._read(encoded), Kinds()
        if self.items is not None:
            kinds, nearest = self.items(queries)
            nearest *= 2
        if self.members is not None:
            similar = self._of_members(queries)
            if not solved and ridge is not None:
                ridge = tf.matmul(similar["kernel"], ridge, transpose_a=True)
            kinds |= self.members(similar, visible, ridge)
            seen = [similar[kind] * visible for kind in ("name", "spelled name", "whole", "kernel")]
            nearest = seen if self.items is None else [*nearest[:2], *seen[2:]]
        if self.kin is not None and self.members is not None:
            kinds |= self.kin(queries, similar, visible, self.members, self.spelling)
        nearest = tf.stack([tf.reduce_max(similarity, axis=0) for similarity in nearest], axis=1)
        return Findings(kinds, nearest, tf.cast(encoded.descriptions != "", tf.float32))

    def kernel(self, queries: Encoded, members: np.ndarray) -> np.ndarray:
        """`[queries, members]`: how similar they are to the ridge regression, from 0 to 1."""
        found = np.empty((len(queries.names), len(members)), np.float32)
        for block in queries.blocks(128):
            found[block] = self._kernel(queries.take(block)).numpy()[members].T
        return found

    def _read(self, encoded: Encoded) -> _Queries:
        whole, bare = self.spelling(wholes(*encoded[:2])), tf.reduce_all(encoded.descriptions == "")
        name = tf.cond(bare, lambda: whole, lambda: self.spelling(encoded.names))
        return _Queries(encoded, name, whole)

    def _of_members(self, queries: _Queries) -> Kinds:
        assert self.members is not None
        names, wholes = self.members.names, self.members.wholes
        found = queries.both(wholes.compared, None if names is wholes else names.compared)
        similar = dict(zip(("name", "spelled name", "whole", "spelled whole"), found, strict=True))
        name, whole = (tf.exp(3 * (similar[kind] - 1)) for kind in ("name", "whole"))
        # Records of one class share their spelling more than concepts of one parent do.
        a, b, c, d = (0.1, 0.1, 0.25, 0.55) if self.members.are_nodes else (0.2, 0.45, 0.1, 0.25)
        spelled = a * similar["spelled name"] + b * similar["spelled whole"]
        return similar | {"kernel": spelled + c * name + d * whole}


class _Items(tf.Module):
    """A class by its description, and by the names and items of its whole subtree."""

    def __init__(self, tree: Tree, counts: list[int], items: _Texts, nodes: _Texts) -> None:
        super().__init__()
        self.items, self.nodes = items, nodes
        self.subtrees = Groups(tree.lineages.T.tocsr()[:, np.repeat(range(len(counts)), counts)])
        self.means = constant(sphere.normalize(self.subtrees.sum(items.features).numpy()))
        self.parents = Groups(tree.parents + sparse.diags_array(1.0 * (tree.hierarchy.depths == 0)))

    def __call__(self, queries: _Queries) -> tuple[Kinds, list[Tensor]]:
        """The evidence, and the similarities of the nearest items."""
        features, found = queries.encoded.whole_features, queries.both(self._best)
        means = _cosines(self.means, features, self.items.typical)
        kinds = {
            "described": self.nodes.cosines(features),
            "spelled described": self.nodes.spelled.cosines(queries.whole),
            "mean item": means,
            "parents' mean item": self.parents.mean(means),
            "name, best item": found[0],
            "spelled name, best item": found[1],
            "whole, best item": found[4],
            "spelled whole, best item": found[5],
        }
        return kinds, found[6:]

    def _best(self, features: Tensor, spelled: Spelled) -> list[Tensor]:
        similar = self.items.compared(features, spelled)
        nearest = (tf.reduce_max(x, axis=0, keepdims=True) for x in similar)
        return [*map(self.subtrees.best, similar, (20, 60)), *nearest]


class _Members(tf.Module):
    """A node by its members, and by a ridge regression from all members to their nodes."""

    def __init__(self, tree: Tree, members: Members, names: _Texts, wholes: _Texts) -> None:
        super().__init__()
        self.names, self.wholes, self.of_nodes = names, wholes, Groups(members.targets.T)
        self.are_nodes = members.are_nodes
        self.labels = Groups(sparse.eye_array(len(tree.hierarchy), format="csr")[:, members.labels])
        self.branches, self.ancestors = Groups(tree.lineages.T), Groups(tree.ancestors)

    def __call__(self, similar: Kinds, visible: Tensor, ridge: Tensor | None) -> Kinds:
        count = self.of_nodes.sum(visible)
        kinds = {"members": tf.math.log1p(count), "has members": tf.sign(count)}
        kinds |= self.summed_up({kind: similar[kind] for kind in ("kernel", "whole")}, visible)
        if ridge is None:
            return kinds
        ridge = self.labels.sum(tf.transpose(ridge))
        # One word may tell the branch and another the class in it, which no sum of them shows.
        branches = tf.sqrt(tf.nn.relu(self.branches.sum(ridge)))
        return kinds | {
            "ridge": ridge,
            "root of ridge": tf.sqrt(tf.nn.relu(ridge)),
            "branch's ridge": branches,
            "ancestors' ridge": self.ancestors.mean(branches),
        }

    def summed_up(self, similar: Kinds, visible: Tensor) -> Kinds:
        """The mean and the best member. A parent that has none stands for them itself."""
        count, kinds = self.of_nodes.sum(visible), Kinds()
        for kind, similarity in similar.items():
            mean = self.of_nodes.sum(similarity * visible) / tf.maximum(count, 1)
            best = self.of_nodes.best(_hiding(similarity, visible), 40 if kind == "kernel" else 20)
            own = similarity if self.are_nodes else 0.0
            kinds[f"{kind}, mean member"] = tf.where(count > 0, mean, own)
            kinds[f"{kind}, best member"] = tf.where(count > 0, best, own)
        return kinds


class _Kin(tf.Module):
    """A parent by its own name, and by its relatives. The members are the nodes themselves."""

    def __init__(self, tree: Tree, nodes: list[Text]) -> None:
        super().__init__()
        self.parents, self.lineages = Groups(tree.parents), Groups(tree.lineages)
        self.ends = constant(_end_words(tf.constant([text.name for text in nodes])))
        # Whether a node's children hold its name, as "green tea" holds "tea", is its habit.
        names, links = [text.name.casefold() for text in nodes], tree.parents.T.tocoo(copy=True)
        links.data *= [names[a] in names[b] for a, b in zip(*links.coords, strict=True)]
        links.eliminate_zeros()
        self.namesakes = Groups(links)

    def __call__(
        self,
        queries: _Queries,
        similar: Kinds,
        visible: Tensor,
        members: _Members,
        spelling: Spelling,
    ) -> Kinds:
        ends = self.ends[:, :, None] == _end_words(queries.encoded.names)[:, None]
        first, last = tf.unstack(tf.cast(ends, tf.float32), 2)
        own = similar | {"name in whole": members.names.cosines(queries.encoded.whole_features)}
        others = {kind: own[kind] for kind in ("name", "name in whole", "spelled name")}
        kinds = own | members.summed_up(others | {"first word": first, "last word": last}, visible)
        spelled = members.names.spelled
        in_name = spelled.shares(queries.name)
        in_text = spelled.shares(spelling(queries.encoded.descriptions, _DECAY))
        named, mentioned = in_name**4, in_text**3
        for kind, similarity in {
            "whole": own["whole"],
            "spelled name": own["spelled name"],
            "mention": tf.maximum(named, mentioned),
        }.items():
            seen = _hiding(similarity, visible)
            siblings = self.parents.best(members.of_nodes.best(seen, 20), 20)
            kinds[f"{kind}, best ancestor"] = self.lineages.best(seen, 20)
            kinds[f"{kind}, best descendant"] = members.branches.best(seen, 20)
            kinds[f"{kind}, best sibling"] = tf.maximum(siblings, seen)
        habit = (self.namesakes.sum(visible) + 0.25) / (members.of_nodes.sum(visible) + 1)
        sizes, rarity = tf.maximum(members.branches.sum(visible), 1), tf.math.log(spelled.norms)
        return kinds | {
            "mean ancestor": self.lineages.mean(own["name in whole"]),
            "mean descendant": members.branches.sum(own["whole"] * visible) / sizes,
            "partly in name": in_name,
            "in name": named,
            "rare, in name": rarity * named,
            "ends name": named * last,
            "partly in description": in_text,
            "in description": mentioned,
            "rare, in description": rarity * mentioned,
            "habit": habit,
            "habit kept": habit * named,
            "depth": tf.math.log1p(members.ancestors.sum(visible)),
        }


def _cosines(known: Tensor, queries: Tensor, typical: float) -> Tensor:
    """Cosines with 0 for that of two unrelated texts."""
    scaled = tf.matmul(known, queries / (1 - typical), transpose_b=True)
    return tf.maximum(scaled - typical / (1 - typical), -1.0)


def _hiding(similarities: Tensor, visible: Tensor) -> Tensor:
    return similarities - _HIDDEN * (1 - visible)


def _end_words(names: Tensor) -> Tensor:
    """`[2, names]`: hashes of the first and of the last word, less any plural's s."""
    words = tf.strings.regex_replace(tf.strings.lower(as_words(names)), r"s\b", "")
    ends = [tf.strings.regex_replace(words, pattern, "") for pattern in (r"\s.*", r".*\s")]
    return tf.strings.to_hash_bucket_fast(tf.stack(ends), 2**63 - 1)
