"""Words that the co-occurrence graph leaves out."""

import re
from collections.abc import Collection

from keras_hyperbolic.io import files
from keras_hyperbolic.io.decoding import clean

# Function words alone, and the pieces that an apostrophe leaves of contractions.
ENGLISH = frozenset(
    """
    a an the this that these those some any each every either neither no such all both other another
    i me my mine myself we us our ours ourselves you your yours yourself yourselves
    he him his himself she her hers herself it its itself they them their theirs themselves
    who whom whose which what when where why how there here
    am is are was were be been being have has had having do does did doing
    will would shall should can could may might must
    of in on at by for with from to into onto upon about as over under between through during
    before after above below against among within without up down out off
    and or but nor so yet if then than because while although though until whether
    not also too very just only more most own same again once
    s t d ll m re ve don doesn didn isn aren wasn weren hasn haven hadn wouldn couldn shouldn
    """.split()  # noqa: SIM905 (easier to read and to extend as text)
)

StopWords = str | files.PathLike | Collection[str] | None


def resolve(stop_words: StopWords) -> frozenset[str]:
    """`"english"`, `"none"` or `None`, the path of a file of words, or the words themselves."""
    if stop_words is None or stop_words == "none":
        return frozenset()
    if stop_words == "english":
        return ENGLISH
    if isinstance(stop_words, str) or not isinstance(stop_words, Collection):
        lines = (line for line in files.read_lines(stop_words) if not line.startswith("# "))
        stop_words = [word.strip('"') for line in lines for word in re.findall(r"[^\s,;]+", line)]
    return frozenset(form for word in stop_words for form in (clean(word), clean(word).casefold()))
