"""docs/reference.md says what the docstrings say."""

import re
import runpy
from types import SimpleNamespace

import pytest
from processes import TESTS


@pytest.fixture(scope="module")
def maker():
    return SimpleNamespace(**runpy.run_path(str(TESTS.parent / "docs" / "make_reference.py")))


def test_the_page_is_up_to_date(maker):
    stored = maker.PAGE.read_text("utf-8").splitlines()
    assert stored == maker.page().splitlines(), "Run `python docs/make_reference.py`."


def test_every_public_name_has_a_docstring(maker):
    assert [name.path for name in maker.public_names() if not name.doc] == []


def test_the_page_has_our_members_and_nothing_of_keras_or_of_one_process(maker):
    page = maker.page()
    assert "#### `HierarchyClassifier.answer`\n\n```text\nanswer(logits, confidence=0.8, " in page
    assert "\n- `hierarchy`: A `kh.data.Hierarchy` that holds the classes.\n" in page
    assert not re.search(r"#### `\w+\.(add_weight|call|get_config)`| at 0x|<class |```py", page)
