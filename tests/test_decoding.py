"""From bytes to text."""

import io

import pytest

from keras_hyperbolic.io.decoding import CHUNK, Decoder

pytestmark = pytest.mark.filterwarnings("error")


def decode(data, encoding=None):
    return "".join(Decoder(encoding).chunks(io.BytesIO(data), "x.txt"))


@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]
)
@pytest.mark.parametrize("text", ["cat\tpet\n", "pet\tкот\né\t東京 \ufffd\n"])
def test_unicode_needs_no_flag(text, encoding):
    assert decode(text.replace("\n", "\r\n").encode(encoding)) == text


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
@pytest.mark.parametrize("before", [0, CHUNK - 1, CHUNK, 2 * CHUNK + 5])
def test_the_first_accent_may_come_anywhere(before, encoding):
    text = ("an old cafe\n" * before)[:before] + "été: the café is “open” in the summer\n"
    assert decode(text.encode(encoding)) == text


def test_a_line_end_may_span_two_chunks():
    assert decode(b"a" * (CHUNK - 1) + b"\r\nb\r").split("\n")[1:] == ["b", ""]


@pytest.mark.parametrize("lines", [1, 50, CHUNK // 4])
def test_a_stray_byte_is_refused_or_costs_one_character(lines):
    good = "café\n" * lines
    data = b"the plain words that come first\n" * 99 + (good.encode() + b"it\x92s\n") * 2
    with pytest.raises(ValueError, match="--encoding utf-8"):
        decode(data)
    with pytest.warns(UserWarning, match=rf"x\.txt, line {lines + 100}: not valid utf-8") as said:
        text = decode(data, "utf-8")
    assert text.endswith((good + "it\ufffds\n") * 2) and len(said) == 1


@pytest.mark.parametrize(("word", "encoding"), [("Plzeň", "cp1250"), ("España", "cp1252")])
def test_a_few_accents_that_two_code_pages_read_otherwise_are_refused(word, encoding):
    data = ("a plain English row\n" * 50 + word).encode(encoding)
    with pytest.raises(ValueError, match=f"'{word}' with --encoding {encoding}"):
        decode(data)
    assert decode(data, encoding).endswith(word)


@pytest.mark.parametrize("encoding", [None, "cp1252"])
def test_binary_data_is_refused(encoding):
    with pytest.raises(ValueError, match=r"x\.txt.*(is no text|NUL)"):
        decode(b"PAR1 some text\n\0\0\0\x15\xff", encoding)
