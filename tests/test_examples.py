"""The examples, and the Python in the README and the docs, do what they say."""

import re
import runpy

import pytest
from processes import TESTS, isolated, python

ROOT = TESTS.parent
EXAMPLES = ROOT / "examples"
PRINTS = {
    "classifier_head": r"test accuracy 0\.[89]",
    "export_and_query": r"served: \[\[b'\w+\.n\.\d+'.*\[True, False\]",
    "hierarchy_model": r"'map': (0\.99|1)[\s\S]*hound\.n\.01",
    "jose_model": r"'continue'",
    "multi_worker": r"'map': (0\.9[7-9]|1)",
    "place_names": r"-> \['terrier.*\n.*-> \['spaniel.*\n.*patterdale: .*terrier\.n\.01",
    "sentence_model": r"radius \d+\.\d\d: ",
    "sphere_table": r"first (9\d|100)% .* 1\.0000 long",
    "tuning": r"'learning_rate': .*'map'",
    "two_tower": r"genres \[2 2 2 2 2\]",
    "word_model": r"near exception: .*'(raise|raised|handler|handled|except|occurs|traceback)'",
}
# Their starts already give what else they print. Without learning, the loss moves far less.
LOSS_FALLS_BY = {"sentence_model": 0.1, "word_model": 0.01}


def test_every_example_is_tested_and_listed():
    tests = "".join(path.read_text("utf-8") for path in TESTS.glob("test_*guides.py"))
    guides = re.findall(r"^def test_(\w+)", tests, re.M)
    listed = re.findall(r"\]\((\w+)\.py\)", (EXAMPLES / "README.md").read_text("utf-8"))
    assert {path.stem for path in EXAMPLES.glob("*.py")} == {*PRINTS, *guides} == set(listed)


@pytest.mark.parametrize("name", PRINTS)
def test_example(name, tmp_path, monkeypatch, capsys):
    path = EXAMPLES / f"{name}.py"
    monkeypatch.chdir(tmp_path)
    if name == "multi_worker":
        printed = isolated(TESTS / "processes.py", path).stdout
    elif name == "two_tower":  # Its ranking follows the rounding, so XLA runs as for a user.
        printed = python(path, XLA_FLAGS="").stdout
    else:
        runpy.run_path(str(path))
        printed = capsys.readouterr().out
    assert re.search(PRINTS[name], printed), printed
    if name in LOSS_FALLS_BY:
        first, last = map(float, re.findall(r"loss from (\S+) to (\S+)", printed)[0])
        assert last < first * (1 - LOSS_FALLS_BY[name]), printed


PAGES = {path: path.read_text("utf-8") for path in [ROOT / "README.md", *ROOT.glob("docs/*.md")]}


@pytest.mark.parametrize(
    "path", [p for p in PAGES if "```python" in PAGES[p]], ids=lambda p: p.name
)
def test_the_python_of_a_page_runs(path, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    exec("\n".join(re.findall(r"```python\n(.*?)```", PAGES[path], re.S)), {})


def test_the_commands_of_each_page_parse():
    import shlex

    from keras_hyperbolic.cli.arguments import parser

    text = "\n".join(PAGES.values()).replace("\\\n", "")
    commands = re.findall(r"^keras-hyperbolic ([^#\n]*)", text, re.M)
    assert all(parser().parse_args(shlex.split(command)).command for command in commands)
    assert len(commands) > 10


def test_links_lead_to_files():
    for path, text in PAGES.items():
        for target in re.findall(r"\]\((?!http|#)([^)#]+)", text):
            assert (path.parent / target).exists(), (path.name, target)
