"""The formats that hierarchies come in. A reader, with its parser, is imported when it is used.

To add a format, write a module with `read(source: Source) -> Graph`, list it here, and teach
`detection` to know it.
"""

FORMATS = {
    "table": "a table of children and parents",
    "levels": "a table with a column for each level",
    "codes": "codes that begin with their parent's",
    "paths": "paths",
    "outline": "an indented outline",
    "xlsx": "an Excel workbook",
    "json": "JSON",
    "obo": "an OBO ontology",
    "rdf": "OWL, RDFS or SKOS",
    "graphml": "GraphML",
    "newick": "a Newick tree",
    "wordnet": "WordNet's database",
}
"""What each format holds, by its name, which but for `xlsx` is that of its reader's module."""
