"""Fetch the packages and write every built-in data file."""

import argparse
import tempfile
from pathlib import Path

from build_data import example, gene_sets, genes, networks, packages


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--downloads", type=Path, help="keep the packages in this folder, and reuse them")
    kept = parser.parse_args().downloads
    with tempfile.TemporaryDirectory() as scratch:
        fetched = packages.fetch((kept or Path(scratch)).resolve())
        tables = packages.export_r_tables(fetched, Path(scratch))
        # The genes come first: the rest is named through their tables.
        genes.build(fetched)
        networks.build(tables)
        gene_sets.build(tables)
        example.build(fetched)


main()
