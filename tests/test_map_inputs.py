"""What a map reads, and what it refuses."""

import gzip
import io

import numpy as np
import openpyxl
import pandas as pd
import pytest
import samples
from scipy import sparse
from scipy.sparse import csgraph

import keras_hyperbolic as kh

# Three points with sides of 3, 4 and 5.
SIDES = [[0, 3, 4], [3, 0, 5], [4, 5, 0]]
TRIANGLE = {
    "tree.nwk": "(A:1,B:2,C:3);",
    "rooted.txt": "[&R] ((A:1,'B':2e0)95:1.5,\r\nC:1.5):7;\r\n",
    "edges.csv": "A,B,3\nA,C,4\nB,C,5\nC,B,9\nA,A,1\n",
    "headed.csv": "Roads\n\nLength;From;To;year\n3,0;A;B;1990\n4,0;C;A;1991\n5;B;C;1992\n;;;\n",
    "frame.csv": ",town,other,distance\n0,A,B,3\n1,A,C,4\n2,B,C,5\n",
    "spaces.edges": "# a comment of words\nB C 5\nA B 3\nA C 4\n",
    "matrix.csv": ",A,B,C\nA,0,3,4\nB,3,0,5\nC,4,5,0\n",
    "shuffled.csv": "town,A,B,C\nC,4,5,0\nA,0,3,4\nB,3,0,5\nSource: a ruler\n",
    "moved.csv": "A,town,B,C,note\n0,A,3,4,ok\n3,B,0,5,ok\n4,C,5,0,\n",
    "lower.csv": "Distances,,,\n,A,B,C\nA,,,\nB,3,,\nC,4,5,\n",
    "upper.tsv": "\tA\tB\tC\nA\t-\t3\t4\nB\tNA\t-\t5\nC\tNA\tNA\t-\n",
    "zeros.csv": "A,B,C\n0,0,0\n3,0,0\n4,5,0\n",
    "from-r.txt": '"A" "B" "C"\n"A" 0 3 4\n"B" 3 0 5\n"C" 4 5 0\n',
    "phylip.dist": "3\nA 0 3 4\nB 3 0 5\nC 4 5 0\n",
    "vectors.csv": "id,x,y,label\rA,0,0,1\rB,3,0,1\rC,0,4,2\r",
    "years.csv": "country,2019,2020\nA,0,0\nB,3,0\nC,0,4\n",
    "hours.csv": "gene,0,6,12,18,24\nA,0,0,1,1,1\nB,3,0,1,1,1\nC,0,4,1,1,1\n",
    "units.csv": "id,x,y\n,km,km\nA,0,0\nB,3,0\nC,0,4\n",
    "grouped.csv": "Town,Place,Place\nid,x,y\nA,0,0\nB,3,0\nC,0,4\n",
    "totals.csv": "town,x,y\nA,0,0\nB,3,0\nC,0,4\nTotal,3,4\n",
    "numbered.csv": "town,sample_id,x,y,leiden\nA,11,0,0,1\nB,25,3,0,7\nC,17,0,4,1\n",
    "bare.tsv": "A\t0\t0\nB\t3\t0\nC\t0\t4\n",
}


def all_distances(items):
    return items.between(*[np.arange(len(items))] * 2)


@pytest.mark.parametrize("name", TRIANGLE)
def test_every_layout_gives_the_same_distances(name, write):
    items = kh.data.read_items(write(TRIANGLE[name], name))
    assert items.keys == list("ABC")
    np.testing.assert_allclose(all_distances(items), SIDES)


def test_workbooks_arrays_and_objects(write, tmp_path):
    book, points = openpyxl.Workbook(), np.array([[0, 0], [3, 0], [0, 4]])
    for row in [
        ["Towns"],
        [],
        [None, *"ABC"],
        *([k, *r] for k, r in zip("ABC", SIDES, strict=True)),
    ]:
        book.active.append(row)
    book.save(tmp_path / "towns.xlsx")
    np.save(saved := io.BytesIO(), points)
    sources = {
        "distances": [
            tmp_path / "towns.xlsx",
            np.array(SIDES),
            pd.DataFrame(SIDES, *[[*"ABC"]] * 2),
        ],
        "vectors": [
            write(gzip.compress(saved.getvalue()), "points.npy.gz"),
            write(pd.DataFrame(points + 0.5).to_csv(index=False), "numbered.csv"),
            write(pd.DataFrame(points).to_csv(), "indexed.csv"),
            dict(zip("ABC", points, strict=True)),
            (points + 0.5).tolist(),
        ],
        "edges": [[("A", "B", 3), ("A", "C", 4), ("B", "C", 5)]],
    }
    for format, some in sources.items():
        for source in some:
            items = kh.data.read_items(source)
            assert items.format == format
            np.testing.assert_allclose(all_distances(items), SIDES)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1 2\n2 3\n3 4\n", "Say --format edges or --format vectors"),
        ("1.5,2,3\n4.5,5,6\n7,8.5,9\n", "diagonal is not 0.*--format vectors"),
        ("A,B,1\nB,C,-2\n", "line 2: the length from 'B' to 'C' is negative"),
        ("A,B,1\nB,C,\nC,D,1\n", "line 2: the length from 'B' to 'C' is missing"),
        ("A,B\nB,C\nX,Y\n", "2 pieces.*from 'A' to 'X'.*3 of the 5"),
        ("from,to,year\nA,B,1990\nB,C,1991\n", "year may hold the lengths"),
        (",A,B,C\nA,0,3,4\nB,2,0,5\nC,4,5,0\n", "3, from 'A' to 'B'.*not symmetric"),
        (",A,B,C\nA,0,-3,4\nB,-3,0,5\nC,4,5,0\n", "from 'A' to 'B', is negative"),
        (",A,B,C\nA,1,.3,.4\nB,.3,1,.5\nC,.4,.5,1\n", "should be 0"),
        (",A,B,C\nA,0,3,\nB,3,0,\nC,,,0\n", "2 pieces"),
        (',A,B,C\nA,0,"1,200",4\nB,"1,200",0,5\nC,4,5,0\n', "decimal comma, or one for thousands"),
        ("id,x,y\nA,0.5,0\nB,NA,0\nC,0,4\n", "line 3: column 'x' is missing"),
        ("id,x,y\nA,0.5,0\nB,1,o\nC,0,4\n", "line 3: expected a number, but found 'o'"),
        ("id,x,y\nA,0.5,0\nA,1,0\nC,0,4\n", "repeated keys"),
        ("(A:1,B,C:3);", "1 of the 3 branches have no length.*'B'"),
        ("(A:1,A:2,C:3);", "several nodes are called 'A'"),
        (",A,B,C\nA,0,3,4\nB,3,0,5\nC,4,5,0\nTotal,7,8,9\n", "No column is called 'Total'"),
        ("gene,0,2,8,24\nA,0,0,1,1\nB,3,0,1,1\n", "may be titles.*--columns gene.*--columns 1"),
        ("from,to\n", "no rows of data"),
        ("(A,B);", "at least 3"),
    ],
)
def test_a_fault_is_named(text, message, write):
    with pytest.raises(ValueError, match=message):
        kh.data.read_items(write(text))


def test_a_flag_settles_what_is_in_doubt(write):
    path = write("1 2\n2 3\n3 4\n")
    assert all_distances(kh.data.read_items(path, "edges"))[0].tolist() == [0, 1, 2, 3]
    assert all_distances(kh.data.read_items(path, "vectors"))[0, 1] == pytest.approx(2**0.5)
    items = kh.data.read_items(write("no,x,y,day\n7,0,0,1\n8,3,0,5\n9,0,4,9\n"), columns="no,day")
    assert (items.keys, items.columns) == (["7", "8", "9"], {"day": ["1", "5", "9"]})
    np.testing.assert_allclose(all_distances(items), SIDES)


def test_a_tree_counts_branches_without_lengths_and_a_negative_one_as_zero(write):
    items = kh.data.read_items(write("((A,B)AB,(C,D));"))
    assert items.keys == ["AB", *"ABCD"] and all_distances(items)[0].tolist() == [0, 1, 1, 3, 3]
    with pytest.warns(UserWarning, match="1 negative lengths count as 0"):
        assert all_distances(kh.data.read_items(write("(A:-1,B:2,C:3);")))[0].tolist() == [0, 2, 3]


@pytest.mark.parametrize("as_tree", [True, False])
def test_distances_and_nearest_items_are_those_of_shortest_paths(as_tree, write):
    edges = [(a, b, length * (length > 0.7)) for a, b, length in samples.branches()]

    def text(node):
        below = ",".join(f"{text(a)}:{length}" for a, b, length in edges if b == node)
        return f"({below})" + node * (len(node) == 3) if below else node

    edges += [] if as_tree else [("r0000", "r2222", 1.0)]
    items = kh.data.read_items(write(text("r") + ";") if as_tree else edges)
    assert len(items) == (81 + 9 if as_tree else 121)
    keys, ends = np.unique([edge[:2] for edge in edges], return_inverse=True)
    links = sparse.csr_array(([edge[2] for edge in edges], ends.reshape(-1, 2).T), (121, 121))
    rows = keys.searchsorted(items.keys)
    true = csgraph.shortest_path(links, directed=False)[np.ix_(rows, rows)]
    np.testing.assert_allclose(all_distances(items), true, atol=1e-5)
    near, lengths = items.nearest(7)
    assert (near != np.arange(len(items))[:, None]).all()
    np.testing.assert_allclose(lengths, np.sort(true)[:, 1:8], atol=1e-9)
    np.testing.assert_allclose(lengths, np.take_along_axis(true, near, 1), atol=1e-9)
