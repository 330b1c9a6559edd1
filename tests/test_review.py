"""The review sheet: only a filled `label` teaches, whatever else is done to the sheet."""

import csv
import datetime
import random
import shutil
import subprocess

import numpy as np
import openpyxl
import pytest

import keras_hyperbolic as kh
from keras_hyperbolic.placement.examples import read_examples
from keras_hyperbolic.placement.texts import Text

CLASSES = """id,parent,name
1,,food
1.1,1,apple juice
1.10,1,rye bread
1.2,1,other
2,,tools
007,2,claw hammer
2.2,2,other
2.3,,saws
2.3.1,2.3,saws
"""
RECORDS = [
    ("name", "Label", "price", "category"),
    ("apple juice 1 l", "x", "1.10", "drinks"),
    ("=dark rye bread", "", "007", ""),
    ("steel claw hammer", "", "#N/A", "diy"),
    ("juice of\x07 apples", "", "", ""),
    ("hand saw", "", "3", "diy"),
    ("bread roll", "", "4", ""),
    ("hand saw", "", "5", "diy"),
]
LABELS = ["ok", "1.10", "Claw Hammer", "apple juice [1.1] | 1.2", "saws", None, None]
TAUGHT = {
    Text("=dark rye bread"): ["1.10"],
    Text("apple juice 1 l", "drinks"): ["1.1"],
    Text("hand saw", "diy"): ["2.3.1"],
    Text("juice of\x07 apples"): ["1.1", "1.2"],
    Text("steel claw hammer", "diy"): ["007"],
}


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    root = tmp_path_factory.mktemp("review")
    (root / "classes.csv").write_text(CLASSES)
    save(RECORDS, root / "records.csv")
    options = {"encoder": "text", "epochs": 0, "verbose": False}
    run = kh.train_hierarchy(root / "classes.csv", root / "run", **options)
    run.review(str(root / "records.csv"), root / "sheet.xlsx", leaves=True)
    return root


@pytest.fixture(scope="module")
def run(root):
    return kh.load(root / "run")


@pytest.fixture
def rows(root):
    """The sheet with its labels filled in."""
    return labelled(root / "sheet.xlsx", LABELS)


@pytest.fixture
def taught(run, tmp_path):
    def read(rows, name="edited.xlsx", **options):
        return read_examples(save(rows, tmp_path / name, **options), run.hierarchy).by_text()

    return read


def labelled(path, labels):
    header, *rows = map(list, openpyxl.load_workbook(path).worksheets[0].values)
    for row, label in zip(rows, labels, strict=False):
        row[header.index("label")] = label
    return [header, *rows]


def save(rows, path, **options):
    if path.suffix == ".csv":
        with path.open("w", newline="", encoding="utf-8") as file:
            csv.writer(file, **options).writerows(rows)
    else:
        book = openpyxl.Workbook()
        for row in rows:
            book.active.append(row)
        book.save(path)
    return path


def test_the_sheet_has_the_inputs_columns_as_text_and_an_empty_label_with_a_pick_list(root):
    book = openpyxl.load_workbook(root / "sheet.xlsx")
    columns = {column[0].value: column[1:] for column in book.worksheets[0].columns}
    values = {title: [cell.value for cell in cells] for title, cells in columns.items()}
    assert list(values)[:4] == ["name", "Label (input)", "price", "category"]
    assert values["price"][:3] == ["1.10", "007", "#N/A"] and values["label"] == [None] * 7
    assert {cell.data_type for cell in (*columns["name"], *columns["price"][:3])} == {"s"}
    assert (values["suggestion"][1], values["path"][1]) == ("rye bread", "food > rye bread")
    assert {cell.number_format for cell in columns["label"]} == {"@"}
    (picks,) = book.worksheets[0].data_validations.dataValidation
    assert columns["label"][-1].coordinate in picks.sqref and not picks.showErrorMessage
    offered = [cell.value for (cell,) in book["classes"][picks.formula1.partition("!")[2]]]
    assert offered[:2] == ["ok", "claw hammer [007]"] and len(offered) == 1 + 6


def test_no_ordinary_edit_changes_what_the_filled_cells_teach(rows, taught):
    assert taught(rows) == TAUGHT
    texts = [Text(name, category) for name, _, _, category in RECORDS[1:]]
    for seed in range(25):
        rng = random.Random(seed)
        kept = [0, *rng.sample(range(1, 7), rng.randint(3, 6))]
        needed = [rows[0].index(title) for title in ("label", "record (do not edit)")]
        columns = list({*needed, *rng.sample(range(len(rows[0])), rng.randint(0, len(rows[0])))})
        rng.shuffle(columns)
        edited = [[rows[row][column] for column in columns] for row in kept]
        for title in rng.sample(["old key", "ok", "key", "text", "accepted"], 2):
            at = rng.randint(0, len(columns))
            for row in edited:
                row.insert(at, title if row is edited[0] else rng.choice(["1.2", "ok", True, None]))
        edited.insert(rng.randint(1, len(edited)), [])
        edited = [["My review"], []] * rng.randint(0, 1) + edited
        saved = rng.choice([{}, {"name": "a.csv"}, {"name": "a.csv", "delimiter": ";"}])
        left = {texts[row - 1] for row in kept[1:]}
        expected = {text: keys for text, keys in TAUGHT.items() if text in left}
        assert list(taught(edited, **saved).items()) == list(expected.items()), seed


@pytest.mark.skipif(not shutil.which("soffice"), reason="needs LibreOffice")
def test_a_sheet_that_libreoffice_has_saved_teaches_the_same(root, run, tmp_path):
    book = openpyxl.load_workbook(root / "sheet.xlsx")
    (column,) = (column for column in book.active.columns if column[0].value == "label")
    for cell, label in zip(column[1:], LABELS, strict=True):
        cell.value = label
    book.save(tmp_path / "a.xlsx")
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    command = [
        "soffice",
        profile,
        "--headless",
        "--convert-to",
        "xlsx",
        "--outdir",
        "out",
        "a.xlsx",
    ]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    assert read_examples(tmp_path / "out/a.xlsx", run.hierarchy).by_text() == TAUGHT


def test_all_bad_cells_are_listed_by_address(root, taught):
    labels = ["rye bred", 1.1, "other", datetime.date(2026, 1, 2), "007", True, "1.2"]
    with pytest.raises(ValueError) as caught:
        taught(labelled(root / "sheet.xlsx", labels))
    message = " ".join(str(caught.value).split())
    assert "J2: 'rye bred' is no key or name in the taxonomy. Did you mean 'rye bread'" in message
    assert "J3: '1.1' could mean apple juice [1.1] or rye bread [1.10]" in message
    assert "J4: 'other' could mean" in message and "J5: the spreadsheet has made" in message
    assert (
        "J7: the spreadsheet" in message and "J8: the same text has another label in J6" in message
    )


@pytest.mark.parametrize(
    ("label", "name", "key"),
    [
        ("1.1", "a.xlsx", "1.1"),
        (7, "a.xlsx", "007"),
        ("1.10", "a.csv", "1.10"),
        ("1,2", "a.csv", "1.2"),
        (" Tools > Other ", "a.csv", "2.2"),
        ("1.1", "a.csv", None),
        ("1,1", "a.csv", None),
    ],
)
def test_a_key_that_may_have_become_a_number_is_read_only_if_it_is_certain(
    root, taught, label, name, key
):
    rows = labelled(root / "sheet.xlsx", [label])
    if key is None:
        with pytest.raises(ValueError, match=r"J2: .* could mean"):
            taught(rows, name)
    else:
        assert list(taught(rows, name).values()) == [[key]]


def test_ok_is_refused_where_it_is_also_a_key(rows, run, tmp_path):
    with pytest.raises(ValueError, match=r"J2: 'ok' could mean"):
        read_examples(save(rows, tmp_path / "a.xlsx"), run.hierarchy.with_links([("OK", "2")]))


@pytest.mark.parametrize("name", ["a.xlsx", "a.csv"])
@pytest.mark.parametrize("title", ["label", "record (do not edit)"])
def test_a_sheet_that_has_lost_a_needed_column_is_refused(rows, taught, title, name):
    at = rows[0].index(title)
    with pytest.raises(ValueError, match="is a review sheet, but has 0 columns"):
        taught([row[:at] + row[at + 1 :] for row in rows], name)


def test_a_suggestion_that_is_left_alone_beside_the_labels_is_no_label(rows, taught):
    kept = [rows[0].index(title) for title in ("name", "suggestion", "label")]
    with pytest.raises(ValueError, match="is a review sheet"):
        taught([[row[at] for at in kept] for row in rows])


def test_a_changed_record_or_a_sheet_with_no_label_teaches_nothing(root, rows, taught):
    rows[1][4] = rows[1][4].swapcase()
    with pytest.raises(ValueError, match=r"J2: .* was changed"):
        taught(rows)
    with pytest.raises(ValueError, match="no cell under `label` is filled"):
        taught(labelled(root / "sheet.xlsx", []))


@pytest.mark.parametrize(
    ("output", "message"), [("sheet.xlsx", "never replaced"), ("sheet.csv", ".xlsx")]
)
def test_an_existing_sheet_is_never_replaced(root, cli, output, message):
    before = (root / "sheet.xlsx").read_bytes()
    status, _, notes = cli("review", root / "run", root / "records.csv", "-o", root / output)
    assert status == 1 and message in notes and (root / "sheet.xlsx").read_bytes() == before


def test_of_many_records_some_are_drawn_and_some_chosen_and_none_twice(run, tmp_path):
    """A few of the records fit two classes equally well."""
    rng = np.random.default_rng(0)
    easy = [
        f"{name} {i}" for name in ("apple juice", "rye bread", "claw hammer") for i in range(60)
    ]
    hard = [f"other {i}" for i in range(30)]

    def picked(run, texts, name):
        run.review(texts, tmp_path / name, 4)
        rows = labelled(tmp_path / name, ["ok"] * 4)
        return read_examples(save(rows, tmp_path / name), run.hierarchy)

    first = picked(run, easy + hard, "a.xlsx")
    assert first == picked(run, rng.permutation(easy + hard + easy).tolist(), "b.xlsx")
    assert len(first) == 4 and len(first.chosen) == 2
    assert {text.name for text in first.chosen} & set(hard)
    new = run.update(examples=tmp_path / "a.xlsx", output=tmp_path / "new")
    assert kh.load(tmp_path / "new")._data.placer.examples.chosen == first.chosen
    assert np.sum(new._data.placer.held_out().cases != 2) <= 2
    names = [text.name for text in first.texts]
    assert [text.name for text in picked(new, [*names, "saw"], "c.xlsx").texts] == ["saw"]
