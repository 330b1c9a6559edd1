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
@pytest.mark.parametrize("text", ["cat\tpet\n", "кот\tpet\né\t東京 \ufffd\n"])
def test_unicode_needs_no_flag(text, encoding):
    assert decode(text.replace("\n", "\r\n").encode(encoding)) == text


@pytest.mark.parametrize("before", [0, CHUNK - 1, CHUNK, 2 * CHUNK + 5])
def test_the_first_accent_may_come_anywhere(before):
    text = "\n" * before + "é “x”\n"
    assert decode(text.encode()) == text
    with pytest.warns(UserWarning, match=rf"x\.txt, line {before + 1}: .*Windows-1252"):
        assert decode(text.encode("cp1252")) == text


def test_a_line_end_may_span_two_chunks():
    assert decode(b"a" * (CHUNK - 1) + b"\r\nb\r").split("\n")[1:] == ["b", ""]


@pytest.mark.parametrize(("lines", "encoding"), [(50, None), (CHUNK // 4, None), (1, "utf-8")])
def test_a_stray_byte_costs_one_warning_and_one_character(lines, encoding):
    good = "café\n" * lines
    with pytest.warns(UserWarning, match=rf"x\.txt, line {lines + 1}: not valid utf-8") as said:
        text = decode((good.encode() + b"it\x92s\n") * 2, encoding)
    assert text == (good + "it\ufffds\n") * 2 and len(said) == 1


def test_binary_data_is_refused():
    with pytest.raises(ValueError, match=r"x\.txt, line 2: .*NUL"):
        decode(b"PAR1 some text\n\0\0\0\x15\xff")
