import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from prognet.readers.gene_ids import chromosome_bands, gene_names, resolve_genes
from prognet_resources.data import gene_table

OTHERS = ["BRCA1", "EGFR", "MYC"]


@pytest.mark.parametrize(
    "typed",
    [
        *("TP53", " tp53 ", "p53", "7157", "7157.0", "X7157", "7157_at", "LOC7157", "HGNC:11998"),
        *("TP53|7157", "?|7157", "TP53 (7157)", "TP53.7157", "TP53|chr17", "TP53|1", "TP53 /// P53"),
        *("ENSG00000141510", "ENSG00000141510.18", "ENSG00000141510_at", "ENSG00000141510.5|TP53"),
        *("ENSG00000141510_TP53", "P04637", "P04637-2", "uniprotkb:P04637", "sp|P04637|P53_HUMAN"),
    ],
)
def test_every_kind_of_id_gives_the_current_symbol(typed):
    match = resolve_genes([typed])
    assert match.symbols == ("TP53",)
    assert match.matched.tolist() == [True]
    assert match.renamed == ({} if typed == "TP53" else {typed.strip(): "TP53"})


@pytest.mark.parametrize(
    ("typed", "symbol"),
    [
        ("HLA-A", "HLA-A"),
        ("HLA.A", "HLA-A"),
        ("HLA_DRB1", "HLA-DRB1"),
        ("HLA.A.3105", "HLA-A"),
        ("NKX2.1", "NKX2-1"),
        ("XRCC1", "XRCC1"),
        ("C1ORF43", "C1orf43"),
        ("C4B_2", "C4B_2"),
        ("PARK2", "PRKN"),
        ("HER2", "ERBB2"),
        ("SEPT2", "SEPTIN2"),  # a previous symbol, and an alias of SEPTIN6
        ("TCF4", "TCF4"),  # a current symbol, and a previous one of TCF7L2
        ("NAA38|51691", "LSM8"),  # the symbol has since moved to another gene
    ],
)
def test_spellings_and_precedence(typed, symbol):
    assert resolve_genes([typed]).symbols == (symbol,)


@pytest.mark.parametrize(
    ("typed", "symbol"),
    [
        *[(text, "SEPTIN2") for text in ("2-Sep", "02-Sep", "Sep-02", "2. Sep", "X2.Sep", "2-Sep-21")],
        *[(text, "SEPTIN2") for text in ("2021-09-02", "2021-09-02 00:00:00", "9/2/2021", "02.09.2021")],
        ("44441", "SEPTIN2"),
        ("7-Mar", "MARCHF7"),
        ("2024-09-01", "SEPTIN1"),
        ("15-Sep", "SELENOF"),
        ("1-Dec", "DELEC1"),
        ("4-Oct", "POU5F1"),
    ],
)
def test_dates_are_repaired_where_one_gene_fits(typed, symbol):
    assert resolve_genes([*OTHERS, typed]).symbols[-1] == symbol


@pytest.mark.parametrize(
    "typed", ["1-Mar", "2-Mar", "2021-03-01", "3/9/2021", "2002-09-01", "MUM1", "NAP1", "DDR1 /// MIR4640"]
)
def test_what_fits_several_genes_is_not_guessed(typed):
    match = resolve_genes([*OTHERS, typed])
    assert (match.symbols[-1], match.ambiguous, match.unmatched) == (typed, (typed,), ())
    assert match.matched.tolist() == [True, True, True, False]


@pytest.mark.parametrize("typed", ["", "=1+1", "25-Sep", "cg00000029", "EGFR.1", "ENSG00000182378.14_PAR_Y"])
def test_unknown_ids_stay_as_typed_and_are_listed_once(typed):
    match = resolve_genes([typed, *OTHERS, typed])
    assert (match.symbols[0], match.unmatched, match.renamed) == (typed, (typed,), {})


@pytest.mark.parametrize(
    "ids",
    [
        ["1", "2", "3"],
        [str(row) for row in range(20_000)],
        [str(row) for row in range(5, 6000, 7)],
        ["1007_s_at", "1053_at", "117_at", "121_at"],
        [f"{number}_at" for number in range(200_001, 204_000)] + ["1053_at", "117_at"],
        [f"G{number}" for number in range(500)],
    ],
)
def test_row_numbers_probes_and_labels_are_not_taken_for_genes(ids):
    assert not resolve_genes(ids).matched.any()


@pytest.mark.parametrize("column", ["entrez", "ensembl"])
def test_a_whole_genome_of_ids_resolves(column):
    ids = gene_table()[column]
    ids = ids[(ids != "") & ~ids.duplicated(keep=False)]
    assert resolve_genes(list(ids)).symbols == tuple(ids.index)


def test_current_symbols_are_never_renamed():
    match = resolve_genes(list(gene_table().index))
    assert match.matched.all()
    assert not match.renamed


@given(st.lists(st.text("TP53HLA.-_|/;( )X017Sep", max_size=12) | st.text(max_size=8), max_size=8))
def test_any_text_is_matched_or_listed(ids):
    match = resolve_genes(ids)
    for typed, symbol, matched in zip(ids, match.symbols, match.matched, strict=True):
        if matched:
            assert symbol in gene_table().index
        else:
            assert symbol == typed.strip()
            assert (symbol in match.ambiguous) != (symbol in match.unmatched)


def test_bands_and_names():
    assert chromosome_bands(["TP53", "no such gene", "TP53"]) == ("17p13.1", "", "17p13.1")
    assert gene_names(["TP53", ""]) == ("tumor protein p53", "")
    assert gene_names([]) == ()


@pytest.mark.shared
def test_real_downloads(shared):
    def resolved(path):
        return resolve_genes(list(pd.read_csv(shared / "data" / path, sep="\t", dtype=str).iloc[:, 0]))

    assert resolved("formats/tcga_gdc/rsem.genes.normalized_results").matched.mean() > 0.99
    assert resolved("formats/tcga_gdc/htseq.counts.gz").matched.all()
    assert resolved("formats/cbioportal/ov_expression_entrez_only.txt").matched.mean() > 0.95
    assert not resolved("annotation/affy_u133a_probe_to_gene.tsv.gz").matched.any()


def test_a_cell_far_too_long_for_an_id_is_unmatched():
    assert not resolve_genes(["TP53" + ".1" * 5000]).matched.any()
