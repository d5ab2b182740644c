"""Cytoscape's SIF: a gene, the kind of relation, and one or more partners on each row."""

from prognet.readers.input_file import Format
from prognet.readers.networks import read_edge_list

FORMAT = Format(
    "SIF network",
    recognises=lambda file: ".sif" in map(str.lower, file.path.suffixes),
    edges=lambda file: read_edge_list(file, sif=True),
    role="network",
    names=r"\.sif\b",
)
