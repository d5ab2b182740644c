"""The ranked list of subnetworks, and a page for each that leads."""

import math
from collections.abc import Iterator, Sequence

from prognet.analyses.exhibits import SUBNETWORKS
from prognet.analyses.main.enrichment import best_sets
from prognet.analyses.main.subnetworks import leading_subnetworks, stability_text
from prognet.discovery.search import sources
from prognet.figures.formatting import estimate_text, number_text, p_phrase, p_text, percent_text
from prognet.project.model import Run
from prognet.report import blocks
from prognet.report.blocks import Block, Picture, figures_of
from prognet.report.first_page import FIRST_PAGE_ROWS, subnetwork_block
from prognet.results.gene_lookup import gene_table, layer_names
from prognet.results.model import StudyResult, SubnetworkResult
from prognet.wording import count_text, listed, sentence_case, shortened, source_title

_GENES, _GENE_SETS = 8, 5


def ranking_section(result: StudyResult) -> Iterator[Block]:
    if len(result.subnetworks) > FIRST_PAGE_ROWS:
        yield blocks.heading("All subnetworks")
        yield subnetwork_block("Ranked by adjusted P, then stability, then heat.", result)


def subnetwork_pages(run: Run, pictures: Sequence[Picture]) -> Iterator[Block]:
    result = run.result
    featured = (*leading_subnetworks(result), *run.own_subnetworks)
    for rank, item in enumerate((*result.subnetworks, *run.own_subnetworks), 1):
        found = item.subnetwork
        figures = figures_of(pictures, SUBNETWORKS, found.name)
        if figures or item in featured:
            which = "Own subnetwork" if found.source == "own" else f"Subnetwork {rank}"
            parts = [
                blocks.heading(f"{which}: {found.name}", 2),
                blocks.paragraph(" ".join(_sentences(item)), small=True, attached=True),
                *_with_tables(figures, [_genes(result, item), _enrichment(result, item)]),
            ]
            yield from [blocks.one_page(parts)] if figures else parts


def _with_tables(figures: list[Block], tables: list[Block]) -> list[Block]:
    """Both tables go beside a figure that would otherwise stand alone."""
    packed = blocks.side_by_side(figures)
    if packed and packed[-1].get("right") == [] and all(table["narrow"] for table in tables):
        return [*packed[:-1], blocks.columns(packed[-1]["left"], tables)]
    return packed + blocks.side_by_side(tables)


def _sentences(item: SubnetworkResult) -> Iterator[str]:
    found = item.subnetwork
    how = "chosen by the user and joined through" if found.source == "own" else sources()[found.source].phrase
    yield f"{count_text(len(found.genes), 'gene')}, {how} {source_title(found.origin)}."
    if item.stability is not None:
        yield f"{sentence_case(stability_text(item))}."
    if item.p_value is not None:
        yield f"Allowing for its selection, {p_phrase(item.p_value)}."
    if found.recurs_in:
        yield f"It recurs on {listed([*map(source_title, found.recurs_in)])}."
    yield f"Apparent C-index {number_text(item.apparent_c_index)}."
    for v in item.validation:
        if v.hazard_ratio is None:
            yield f"In {v.cohort}, {count_text(v.genes_measured, 'gene')} measured, and no estimate."
            continue
        q_value = "" if v.q_value is None else f", {p_phrase(v.q_value, 'q')}"
        beats = ""
        if v.beats_random is not None:
            beats = f", which {percent_text(1 - v.beats_random)} of random gene sets match or beat"
        yield (
            f"In {v.cohort} ({count_text(v.genes_measured, 'gene')} measured): HR per SD "
            f"{estimate_text(v.hazard_ratio)}{q_value}; C-index {number_text(v.c_index.value)}{beats}."
        )


def _genes(result: StudyResult, item: SubnetworkResult) -> Block:
    genes, layers = gene_table(result, item.subnetwork.genes), layer_names(result)

    def ratio(row: dict, layer: str) -> str:
        q_value = row[f"{layer} q_value"]
        return "*" * (not math.isnan(q_value) and q_value < 0.05) + number_text(row[f"{layer} hazard_ratio"])

    about = "name" if len(layers) == 1 else "band"
    rows = []
    for row in genes.head(_GENES).to_dict("records"):
        ratios = (ratio(row, layer) for layer in layers)
        rows.append([row["gene"], shortened(row[about], 33), number_text(row["heat"]), *ratios])
    which = f"The {_GENES} hottest of {len(genes)} genes" if len(genes) > _GENES else "The genes"
    return blocks.table(
        f"{which}, with apparent HR per SD. *q\u00a0<\u00a00.05.",
        ["Gene", about.capitalize(), "Heat", *(shortened(layer, 12) for layer in layers)],
        rows,
        left=2,
        shares=(0, 1),
        narrow=len(layers) <= 3,
    )


def _enrichment(result: StudyResult, item: SubnetworkResult) -> Block:
    rows = []
    for one in best_sets(result, item)[:_GENE_SETS]:
        name = f"{shortened(one.gene_set, 66)} ({one.collection})"
        rows.append([name, f"{one.overlap}/{one.size}", p_text(one.q_value)])
    if not rows:
        return blocks.paragraph("No gene set holds two of these genes.", small=True) | {"narrow": True}
    caption = "Enriched gene sets. Genes that interact tend to share them, so they describe and do not test."
    return blocks.table(caption, ["Gene set", "Overlap", "q"], rows, narrow=True)
