"""Tables from probes to genes: GEO platform files, Illumina manifests, or any two such columns."""

import re
from collections.abc import Sequence
from functools import cache

from prognet.errors import InputError
from prognet.readers.cells import some
from prognet.readers.gene_ids import names_no_gene
from prognet.readers.input_file import InputFile
from prognet.readers.rows import Row, find_column, has_columns

_PROBE = re.compile(r"cg\d{8}.*|ch\.\w+\.\d+\w|.+_(at|st)|ILMN_\d+|A_\d\d_P\d+")
_UNSPECIFIC_IDS = ("id", "#id", "id ref")
_PROBE_COLUMNS = ("ilmnid", "probe", "probe id", "probeid", "probe set id", "probeset id", *_UNSPECIFIC_IDS)
_GENE_COLUMNS = (
    "symbol", "gene symbol", "genesymbol", "hugo symbol", "hgnc symbol", "ucsc refgene name", "gene",
    "gene name", "ilmn gene", "gene assignment", "entrez gene id", "entrez", "gene id",
)  # fmt: skip
_PROMOTER = re.compile(r"TSS|5'UTR|1stExon")


def look_like_probes(ids: Sequence[str]) -> bool:
    sample = ids[:: max(1, len(ids) // 200)]
    return 2 * sum(bool(_PROBE.fullmatch(name)) for name in sample) > len(sample)


def is_probe_table(header: Row) -> bool:
    return has_columns(header, _PROBE_COLUMNS, _GENE_COLUMNS)


def genes_in(cell: str) -> tuple[str, ...]:
    """The distinct genes of `A;A;B`, `A /// B`, or Affymetrix's `accession // A // title /// ...`."""
    if " // " in cell:
        names = [entry.split(" // ")[1] for entry in cell.split(" /// ") if " // " in entry]
    else:
        names = re.split(r"///|[;,]", cell)
    return tuple(dict.fromkeys(name.strip() for name in names if not names_no_gene(name.strip())))


def read_probe_genes(file: InputFile, *, promoters_only: bool = False) -> dict[str, tuple[str, ...]]:
    """Each probe's genes. A promoter probe lies within 1,500 bases of the start, the 5' UTR or exon 1."""
    path, header = file.path, file.layout.header
    probe_column, gene = find_column(header, *_PROBE_COLUMNS), find_column(header, *_GENE_COLUMNS)
    if gene is None and len(header) == 2:
        gene = 0 if probe_column else 1
    if gene is None:
        raise InputError(
            f"{path.name} has no column of genes among {some(header, 6)}. Choose the platform's full table, "
            'or name the column "symbol".'
        )
    region = find_column(header, "ucsc refgene group") if promoters_only else None
    columns = [int(gene == 0) if probe_column is None else probe_column, gene, region or 0]
    genes: dict[str, tuple[str, ...]] = {}
    parse = cache(genes_in)
    for probe, cell, place in file.columns(columns):
        if region is None or _PROMOTER.search(place):
            genes[probe] = tuple({*genes[probe], *parse(cell)}) if probe in genes else parse(cell)
    if promoters_only and region is None and any(probe.startswith("cg") for probe in genes):
        raise InputError(
            f"{path.name} has no column UCSC_RefGene_Group, so promoter probes cannot be told from others. "
            "Use Illumina's manifest, or turn off promoters_only."
        )
    return genes
