"""The readers of hierarchies: counts on public files, growth with size, and refusals."""

import gzip
import json
import random
import subprocess
import sys
from pathlib import Path

from common import Folders, main, report

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from hierarchy_writers import WRITERS, Tree, as_bytes, rdf_with_entities, workbook_with

from keras_hyperbolic.data import Hierarchy

UNDIRECTED = {"undirected": True}
COUNTS = {
    "google_product/taxonomy.en-US.txt": (5795, 5774, 21),
    "iab/Content Taxonomy 3.1.tsv": (704, 667, 37),
    "sequence_ontology/so.obo": (2404, 2531, 4),  # 22 are genera in intersections.
    "wordnet_mammals/mammal_closure.csv": (1180, 6540, 1),
    "gensim/poincare_hypernyms.tsv": (7, 5, 4),
    "gensim/poincare_hypernyms_large.tsv": (128, 76, 57),
    "gensim/poincare_utf8.tsv": (4, 2, 2),
    "gensim/poincare_cp852.tsv": (4, 2, 2, {"encoding": "cp852"}),
    "ca-GrQc/CA-GrQc.txt": (5242, 14484, None, UNDIRECTED),
    "ca-GrQc/grqc.csv": (4158, 13422, None, UNDIRECTED),
    "airport/airport.edges.csv": (3184, 18630, None, UNDIRECTED),
    "shopify/categories.txt": (10595, 10569, 26),
    "schemaorg/schemaorg-current-https-types.csv": (1475, 1007, 530),
    "schemaorg/schemaorg-current-https.ttl": (958, 1007, 13),
    "cofog/cofog_english.csv": (188, 178, 10),
    "coicop/COICOP_2018_English_structure.xlsx": (871, 856, 15),
    "audioset/ontology.json": (632, 670, 7),
    "symptom/symp.obo": (895, 898, 1),
    "symptom/symp.owl": (895, 898, 1),
    "edam/EDAM_1.25.owl.gz": (2358, 3434, 4),
    "doid/HumanDO-2016-06-17.obo.gz": (6931, 7135, 1),
    "uat/UAT.rdf.gz": (2275, 2645, 11),
    "physh/physh_skos_compat.ttl": (3917, 4414, 5),
    "biolink/biolink_biocypher.graphml": (296, 295, 35),
    "newick/conifers_int_node_labels.nwk": (55, 54, 1),
    "wordnet_cones/noun_closure.tsv.train_0percent.gz": (82114, 84363, 3, {"columns": "2,1"}),
}
"""Nodes, stated edges less self-loops, roots, and any options."""

READ = """
import json, resource, sys, time
resource.setrlimit(resource.RLIMIT_AS, (2 << 30, 2 << 30))
import newick, openpyxl, pyoxigraph
from keras_hyperbolic.data import Hierarchy
def peak():
    return next(int(x.split()[1]) for x in open("/proc/self/status") if "VmHWM" in x) / 1024
before, start = peak(), time.process_time()
try:
    result = len(Hierarchy.from_file(sys.argv[1]))
except ValueError as error:
    result = str(error).removeprefix(sys.argv[1])
seconds, megabytes = time.process_time() - start, peak() - before
print(json.dumps({"result": result, "seconds": seconds, "megabytes": megabytes}))
"""


def counts(folders: Folders) -> None:
    """Each public hierarchy has its known size, and an ontology's two editions are one."""
    read, wrong = {}, []
    for name, (nodes, edges, roots, *options) in COUNTS.items():
        path = folders.data / "hierarchies" / name
        found = read[name] = Hierarchy.from_file(path, closure=False, **dict(*options))
        stated = found.edges if found.directed else found.links
        sizes = len(found), len(stated), int(sum(found.depths == 0)) if found.directed else None
        report(name, sizes=sizes, descriptions=len(found.descriptions))
        wrong += [name] * (sizes != (nodes, edges, roots))
    obo, owl = read["symptom/symp.obo"], read["symptom/symp.owl"]
    if wrong or obo.keys != owl.keys or obo.links.tolist() != owl.links.tolist():
        sys.exit(f"Misread: {wrong or 'symp.owl, which differs from symp.obo'}")


def growth(folders: Folders) -> None:
    """The time and the memory to read a random tree, and one ten times as large: best of three."""
    trees = [_random_tree(size) for size in (10_000, 100_000)]
    for name, write in WRITERS.items():
        files = [as_bytes(write(tree)) for tree in trees]
        rounds = [[_read_capped(data, folders) for data in files] for _ in range(3)]
        small, large = (min(x, key=lambda x: x["seconds"]) for x in zip(*rounds, strict=True))
        assert large["result"] == len(trees[1].names), large
        ratios = {f"{x}_ratio": large[x] / small[x] for x in ("seconds", "megabytes")}
        report(name, **large, **ratios, bytes_ratio=len(files[1]) / len(files[0]))


def refusals(folders: Folders) -> None:
    """Files past each limit, read with 2 GB of address space."""
    laughs = "".join(f'<!ENTITY e{i + 1} "{f"&e{i};" * 10}">' for i in range(12))
    bombs = {
        "nested entities": lambda: rdf_with_entities(f'<!ENTITY e0 "ha">{laughs}', "&e12;"),
        "a repeated entity": lambda: rdf_with_entities(
            f'<!ENTITY e "{"a" * 10**6}">', "&e;" * 10**6
        ),
        "deep XML": lambda: '<graphml a="b">' + "<a>" * 10**7,
        "deep JSON": lambda: '{"a":' * 10**7,
        "deep Newick": lambda: "(" * 10**7 + "a" + ")" * 10**7 + ";",
        "deep Turtle": lambda: "@prefix : <urn:> . :a :b " + "[ :b " * 10**6,
        "a long path": lambda: "a > " * 10**6 + "a",
        "a long prefix": lambda: f"@prefix : <urn:{'a' * 10**6}> ." + ":a :b :c ." * 10**6,
        "gzip": lambda: gzip.compress(b"a\tb\n" * (1 << 22)) * 1000,
        "many lines": lambda: gzip.compress(b"a\tb\n" * (1 << 22)) * 10,
        "a far cell": lambda: workbook_with(
            b'<row r="1048576"><c r="XFD1048576"><v>1</v></c></row>'
        ),
        "a packed sheet": lambda: workbook_with(b"<row/>" * 10**7),
    }
    for name, make in bombs.items():
        found = _read_capped(as_bytes(make()), folders)
        assert isinstance(found["result"], str), name
        report(name, **found)


def _random_tree(size: int) -> Tree:
    rng = random.Random(0)
    parents = [rng.randrange(node // 8, node // 4 + 1) for node in range(1, size)]
    return Tree([f"Concept no {node:06}" for node in range(size)], [None, *parents])


def _read_capped(data: bytes, folders: Folders) -> dict:
    (path := folders.work / "hierarchy").write_bytes(data)
    return json.loads(subprocess.check_output([sys.executable, "-c", READ, path]))


if __name__ == "__main__":
    main(__doc__, counts, growth, refusals)
