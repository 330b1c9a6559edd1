"""Bracketed trees: the Penn Treebank's `.mrg` files, and the sentiment treebank."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from keras_hyperbolic.io import files
from keras_hyperbolic.io.decoding import Decoder, clean

# A no-break space is part of a word.
_TOKEN = re.compile(r"[()]|[^() \t\n\f\r]+")
_BRACKETS = {"-LRB-": "(", "-RRB-": ")", "-LCB-": "{", "-RCB-": "}", "-LSB-": "[", "-RSB-": "]"}


@dataclass
class Phrase:
    """A node. A word's own tag has height 0, and the root has depth 0."""

    label: str
    depth: int
    words: list[str]
    start: int
    end: int = 0
    height: int = 0

    @property
    def length(self) -> int:
        return self.end - self.start

    @property
    def text(self) -> str:
        return re.sub(r" (n't)\b", r"\1", " ".join(self.words[self.start : self.end]))


def read_trees(path: files.PathLike, encoding: str | None = None) -> list[Phrase]:
    """Every node in a file, folder or archive. In the last two, files without trees are skipped."""
    decoder, phrases = Decoder(encoding), []
    for file in files.walk(path):
        lines = list(decoder.lines(file.stream, file.name))
        first = next((line.strip() for line in lines if line.strip() and line[0] not in "*#"), "")
        if file.key is None or first.startswith("("):
            phrases += parse(lines, file.name)
    if not phrases:
        raise ValueError(f"{path} holds no bracketed tree.")
    return phrases


def parse(lines: Iterable[str], name: str) -> list[Phrase]:
    """The nodes, parents first, without traces or what held only traces. Nothing recurses."""
    phrases: list[Phrase] = []
    stack: list[Phrase] = []
    words: list[str] = []
    previous, opened = "", 0
    for number, line in enumerate(lines, 1):
        for token in _TOKEN.findall(line) if stack or line[:1] not in "*#" else ():
            if token == "(":
                if not stack:
                    words, opened = [], number
                depth = stack[-1].depth + bool(stack[-1].label) if stack else 0
                stack.append(Phrase("", depth, words, len(words)))
                phrases.append(stack[-1])
            elif not stack:
                raise ValueError(f"{name}, line {number}: found {token[:40]!r} outside a tree.")
            elif token == ")":
                node = stack.pop()
                node.end = len(words)
                if stack and node.length:
                    stack[-1].height = max(stack[-1].height, node.height + 1)
            elif previous == "(":
                stack[-1].label = token
            elif stack[-1].label != "-NONE-":
                words.append(_BRACKETS.get(token, clean(token).replace("\\/", "/")))
            previous = token
    if stack:
        raise ValueError(f"{name}, line {opened}: this tree's brackets never close.")
    return [phrase for phrase in phrases if phrase.label and phrase.length]
