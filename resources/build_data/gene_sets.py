"""The collections of gene sets, with readable titles."""

import html

import pandas as pd

from build_data.output import write_table
from prognet_resources.catalogue import GENE_SETS
from prognet_resources.data import symbols_by_id

_SMALLEST_SET = 3
_HALLMARK_WORDS = {
    word.upper(): word
    for word in "AKT DNA E2F G2M IL2 IL6 JAK KRAS mTOR mTORC1 MYC p53 PI3K STAT3 STAT5 TGF UV V1 V2".split()  # noqa: SIM905
} | {"DN": "down", "NFKB": "NF-kB", "TNFA": "TNF-alpha"}


def build(tables: dict[str, pd.DataFrame]) -> None:
    # Reactome names pathogens' genes too, so aliases are not used.
    known = symbols_by_id("entrez") | symbols_by_id("previous") | symbols_by_id("current")
    certain = {name: symbol for name, symbol in known.items() if " " not in symbol}
    for name in GENE_SETS:
        rows = tables[name].assign(gene=tables[name]["gene"].str.upper().map(certain)).dropna()
        rows = rows.drop_duplicates().sort_values("gene")
        rows = rows[rows.groupby("id")["gene"].transform("size") >= _SMALLEST_SET]
        sets = rows.groupby(["title", "id"])["gene"].agg(" ".join).reset_index()
        titles = sets["title"].map(_readable)
        titles = titles.mask(titles.duplicated(keep=False), titles + " (" + sets["id"] + ")")
        write_table(f"gene_sets/{name}", {"title": list(titles), "genes": list(sets["gene"])})


def _readable(title: str) -> str:
    words = html.unescape(title).split()
    if title.startswith("HALLMARK_"):
        words = [_HALLMARK_WORDS.get(word, word.lower()) for word in title.split("_")[1:]]
    if words[0].islower() and words[0].split("-")[0].isalpha():
        words[0] = words[0].capitalize()
    return " ".join(words)
