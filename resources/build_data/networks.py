"""The networks, as simple graphs on human genes."""

import numpy as np
import pandas as pd
import pyarrow as pa

from build_data.output import write_table
from prognet_resources.catalogue import NETWORKS
from prognet_resources.data import symbols_by_id


def build(tables: dict[str, pd.DataFrame]) -> None:
    for name in NETWORKS:
        listed = tables[name].apply(lambda names: names.str.upper())
        symbols = _human_symbols(listed.stack().value_counts().to_dict())
        named = listed.apply(lambda names, symbols=symbols: names.map(symbols)).dropna()
        named = named[named["first"] != named["second"]]
        genes, positions = np.unique(named.to_numpy(dtype=str), return_inverse=True)
        edges = np.unique(np.sort(positions.reshape(-1, 2), axis=1), axis=0).astype(np.int32)
        offsets = np.searchsorted(edges[:, 0], np.arange(len(genes) + 1)).astype(np.int32)
        neighbours = pa.ListArray.from_arrays(offsets, edges[:, 1])
        write_table(f"networks/{name}", {"gene": genes.tolist(), "later_neighbours": neighbours})
        print(f"  {len(edges):,} of {len(listed):,} listed edges kept")


def _human_symbols(degrees: dict[str, int]) -> dict[str, str]:
    """The current symbol for each name that can be trusted to be a human gene's.

    The package mixes in partners from other species, in upper case and with no mark. So aliases are not
    used (CDC48 is yeast's), and a previous symbol counts only if it is the network's main name for the
    gene: PARK2 is, whereas SSA1, once the symbol of TRIM21, is a yeast chaperone here.
    """
    current, previous = symbols_by_id("current"), symbols_by_id("previous")
    symbols = {name: current[name] for name in degrees if name in current}
    for name, degree in degrees.items():
        symbol = previous.get(name, "")
        if name not in current and symbol.upper() in current and degree > degrees.get(symbol.upper(), 0):
            symbols[name] = symbol
    return symbols
