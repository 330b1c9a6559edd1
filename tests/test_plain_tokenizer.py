"""New texts are tokenized as in training, with no TensorFlow."""

import unicodedata

import pytest
from hypothesis import given, settings, strategies
from processes import python

from keras_hyperbolic.text.tokenizer import MODES, STORED_MODES, tokenize, tokenize_plainly

# Characters of the last few years may be unknown to either library.
OLD = [chr(x) for x in range(0x10000) if unicodedata.ucd_3_2_0.category(chr(x)) not in ("Cn", "Cs")]
ODD = "aZß İΣς5 -–'’`\"<>.\u0301\u00ad\u200b\u200d\ufe0f漢字ひらカターｶﾞ"
ODD += "เกาํำ้ໍາក្រက္ﬁ½한🍕🇩🇪🏽❤𠀀𝐀"
every_mode = pytest.mark.parametrize("mode", [*MODES, *STORED_MODES.values()])


def assert_same(texts, mode):
    found = zip(texts, tokenize(texts, mode).to_list(), strict=True)
    assert [text for text, tokens in found if tokenize_plainly(text, mode) != tokens] == []


@every_mode
@settings(max_examples=20, deadline=None, derandomize=True)
@given(texts=strategies.lists(strategies.text(ODD, max_size=12), min_size=30, max_size=30))
def test_the_two_tokenizers_agree(texts, mode):
    assert_same(texts, mode)


def test_they_agree_on_every_character():
    assert_same(["".join(OLD[at : at + 8]) for at in range(0, len(OLD), 8)], "words")


def test_searching_clustering_and_embedding_import_no_tensorflow(folders, write, tmp_path):
    run, texts = str(folders("jose")), str(write("The ship's sail.\n", "new.txt"))
    commands = [
        ["search", run, "Ship, ahoy"],
        ["cluster", run, "-k", "3", "--assign", texts, "-o", str(tmp_path / "topics.csv")],
        ["embed", run, texts, "-o", str(tmp_path / "new.npz")],
    ]
    python(
        "-c",
        "import sys; from keras_hyperbolic.cli.main import main\n"
        f"assert not any(map(main, {commands}))\n"
        "assert not {'tensorflow', 'keras'} & sys.modules.keys()",
    )
