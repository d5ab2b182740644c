"""From a matrix's row labels to features and their genes, without its controls and spike-ins."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace

from prognet.cohort.clinical.columns import is_counter
from prognet.cohort.model import FlowStep
from prognet.cohort.outcome_names import names_outcome
from prognet.errors import InputError
from prognet.readers.cells import is_total, some
from prognet.readers.gene_ids import is_current_symbol, names_no_gene, resolve_genes
from prognet.readers.probes import genes_in, look_like_probes
from prognet.readers.tables import Matrix
from prognet.runtime.progress import Progress

# Rows that are left out, by the reason.
_Dropped = dict[str, list[int]]

# With fewer gene columns, a clinical table only records some markers.
FEWEST_GENES = 10

# HTSeq's and STAR's totals of the reads that fit no gene, and GENCODE's empty copies of genes on Y.
_NOT_A_GENE = re.compile(r"__[a-z_]+|N_(unmapped|multimapping|noFeature|ambiguous)|ENSG.*_PAR_Y")
_CLINICAL_WORDS = {"AGE", "ER", "PR", "HER2", "BMI", "PSA", "T", "N", "M", "ID", "SEX", "NPI", "PS", "CR"}
# Mouse and rat symbols have one capital. A list in that style is human if it has genes that they lack.
_RODENT_STYLE = re.compile(r"[A-Z][a-z][a-z\d]+(-\w+)?")
_ONLY_RODENT = re.compile(r"TRP[567]3|H2-[A-Z]\w*|\w+RIK|GM\d{3,}|ZFP\d{3}", re.IGNORECASE)
_ONLY_HUMAN = re.compile(r"HLA-[A-Z]\w*|ZNF\d+|C\d+ORF\d+|LINC\d+", re.IGNORECASE)
_METHYLATION_ARRAYS = {30_000: "HumanMethylation27", 500_000: "HumanMethylation450"}
# A quick test that spares most genes the slow one.
_OUTCOME_HINT = re.compile(
    r"^\W*_?(os|dss|css|[pdrem]f[si]|d[mr]fs)(\b|_)|time|month|day|year|event|stat|surv|dea[dt]|cens|cnsr",
    re.IGNORECASE,
)
_CONTROL = re.compile(r"(POS|NEG)_[A-H] ?(\([\d.]+\))?|ERCC[-_.]\d{5}.*", re.IGNORECASE)
_CONTROL_CLASS = re.compile(r"positive|negative|spike.?in|ligation|binding|purification", re.IGNORECASE)
_STARTS = ("POS_", "NEG_", "ERCC")


@dataclass(frozen=True, eq=False)
class Features:
    """In alphabetical order. `rows` lists, for each feature, the rows of the file that make it.

    `references` names the rows by which a NanoString sample can be scaled.
    """

    names: tuple[str, ...]
    genes: tuple[str, ...]
    rows: list[list[int]]
    flow: tuple[FlowStep, ...]
    notes: tuple[str, ...]
    references: dict[int, str] = field(default_factory=dict)


def gene_share(ids: Sequence[str]) -> float:
    """About what share of `ids` are human genes."""
    sample = [name for name in ids[:: len(ids) // 300 + 1] if not names_no_gene(name)]
    return float(resolve_genes(sample).matched.mean()) if sample else 0.0


def gene_columns(header: Sequence[str]) -> list[bool]:
    """Which names are genes. In a table of patients, `DSS` and `ER` are not, though they are aliases."""
    match = resolve_genes(header)
    return [
        bool(found) and (name == symbol or not (name.upper() in _CLINICAL_WORDS or hints_at_outcome(name)))
        for name, symbol, found in zip(header, match.symbols, match.matched, strict=True)
    ]


def hints_at_outcome(name: str) -> bool:
    return _OUTCOME_HINT.search(name) is not None and names_outcome(name)


def _clinical_rows(ids: list[str], clinical: Collection[str]) -> list[int]:
    """An outcome left among the genes would predict itself."""
    others = ((row, name) for row, name in enumerate(ids) if not is_current_symbol(name))
    suspects = [row for row, name in others if name in clinical or hints_at_outcome(name)]
    genes = gene_columns(ids) if suspects else []
    return [row for row in suspects if not genes[row]]


def name_features(
    matrix: Matrix,
    labels: list[list[str]],
    progress: Progress,
    probes: Mapping[str, tuple[str, ...]] | None,
    *,
    keep_ids: bool = False,
    known: Collection[str] = (),
    clinical: Collection[str] = (),
) -> Features:
    """`labels` are the columns that describe the features. Probes among `known` need no table.

    Rows named like an outcome, or like one of the `clinical` columns, are left out unless they are genes.
    """
    file = matrix.path.name
    labels, classes = _split_classes([ids for ids in labels if not is_counter(ids)] or labels)
    ids = labels[0]
    if probes is not None:
        ids = max(labels, key=lambda ids: sum(name in probes for name in ids))
        if not any(name in probes for name in ids):
            raise InputError(
                f"{file} has ids such as {some(ids)}, but its probe table has {some(list(probes))}. "
                "Choose the table for this platform."
            )
        return _from_probes(file, progress, ids, [probes.get(name, ()) for name in ids], keep_ids)
    controls = _control_rows(ids, classes)
    references = _reference_rows(ids, classes, controls)
    dropped = {"A clinical variable": _clinical_rows(ids, clinical), "A control probe": controls}
    if keep_ids:
        return replace(_grouped(file, progress, ids, ids, ids, dropped), references=references)
    shares = [gene_share(ids) for ids in labels]
    if look_like_probes(ids) or (matrix.platform and shares[0] < 0.5):
        if max(shares[1:], default=0) > 0.3:
            described = labels[shares.index(max(shares[1:]), 1)]
            return _from_probes(file, progress, ids, list(map(genes_in, described)), False)
        if not set(known).isdisjoint(ids):
            return _grouped(file, progress, ids, ids, ids, {})
        if shares[0] < 0.5:
            raise InputError(_which_table(matrix, ids))
    usable = [ids for ids, share in zip(labels, shares, strict=True) if share >= 0.5 * max(shares) > 0]
    for names in usable:
        _refuse_rodents(file, names)
    return replace(_from_genes(file, progress, usable or [ids], dropped), references=references)


def _refuse_rodents(file: str, ids: list[str]) -> None:
    sample = ids[:: len(ids) // 300 + 1]
    styled = [name for name in sample if _RODENT_STYLE.fullmatch(name) and not names_no_gene(name)]
    marked = list(filter(_ONLY_RODENT.fullmatch, sample))
    likely = len(styled) > max(2, len(sample) / 3) or len(marked) > max(1, len(sample) / 50)
    if likely and not any(map(_ONLY_HUMAN.fullmatch, ids)):
        raise InputError(
            f"{file} has genes such as {some(marked or styled)}, as mouse or rat genes are written. Replace "
            "them with their human orthologues, or set keep_ids and give a network of that species. If they "
            "are human, write them in capitals."
        )


def _which_table(matrix: Matrix, ids: list[str]) -> str:
    table = "its platform's table from GEO (the GPL page, Download full table)"
    if matrix.platform:
        table = f"the full table of platform {matrix.platform} from GEO"
    elif ids[len(ids) // 2].startswith("cg"):
        array = next((name for most, name in _METHYLATION_ARRAYS.items() if len(ids) < most), "EPIC")
        table = f"Illumina's manifest for the array (probably {array})"
    return (
        f"{matrix.path.name} has probes such as {some(ids[:3])}, and no genes. Download {table}, "
        "and add it as this layer's probe table (probes, in a study file)."
    )


def _from_genes(file: str, progress: Progress, labels: list[list[str]], dropped: _Dropped) -> Features:
    """The first column names the gene. Later ones, such as Entrez ids, step in where it is not recognised."""
    ids, match = list(labels[0]), resolve_genes(labels[0])
    symbols, open_rows = list(match.symbols), [row for row, found in enumerate(match.matched) if not found]
    for other in labels[1:]:
        second = resolve_genes(other)
        for row in open_rows:
            if second.matched[row] or names_no_gene(symbols[row]):
                symbols[row] = second.symbols[row]
            if names_no_gene(ids[row]):
                ids[row] = other[row]
        open_rows = [row for row in open_rows if not second.matched[row]]
    kept_open = set(open_rows).difference(*dropped.values())
    unknown = {symbols[row] for row in kept_open if not names_no_gene(symbols[row])}
    notes = []
    gone = {ids[row] for rows in dropped.values() for row in rows}
    pairs = zip(ids, symbols, strict=True)
    renamed = {old: new for old, new in pairs if old != new and new not in unknown and old not in gone}
    if renamed:
        examples = some([f"{old} to {new}" for old, new in sorted(renamed.items())])
        notes.append(f"{len(renamed):,} ids became current symbols: {examples}.")
    if ambiguous := sorted(unknown.intersection(match.ambiguous)):
        notes.append(f"{len(ambiguous):,} ids fit several genes, and stay as typed: {some(ambiguous, 20)}.")
    if unmatched := sorted(unknown.difference(match.ambiguous)):
        notes.append(
            f"{len(unmatched):,} ids are no known human gene. They are screened as typed, but no "
            f"built-in network has them: {some(unmatched, 20)}."
        )
    features = _grouped(file, progress, ids, symbols, symbols, dropped)
    return replace(features, notes=(*notes, *features.notes))


def _from_probes(
    file: str, progress: Progress, ids: list[str], genes: list[tuple[str, ...]], keep_ids: bool
) -> Features:
    progress.check()
    groups = set(genes)
    distinct = sorted({gene for group in groups for gene in group})
    current = dict(zip(distinct, distinct if keep_ids else resolve_genes(distinct).symbols, strict=True))
    symbols_of = {group: {current[gene] for gene in group} for group in groups}
    symbols = [symbols_of[group] for group in genes]
    dropped = {
        "Probe with no gene in its table": [row for row, own in enumerate(symbols) if not own],
        "Probe of several genes": [row for row, own in enumerate(symbols) if len(own) > 1],
    }
    return _grouped(file, progress, ids, ids, [min(own, default="") for own in symbols], dropped)


def _grouped(
    file: str, progress: Progress, ids: list[str], names: list[str], genes: list[str], dropped: _Dropped
) -> Features:
    progress.check()
    nameless = [
        row
        for row, name in enumerate(names)
        if names_no_gene(name) or is_total(name) or _NOT_A_GENE.fullmatch(ids[row])
    ]
    flow, notes, gone = [FlowStep("In the file", len(ids))], [], set[int]()
    for reason, rows in {"No gene id": nameless, **dropped}.items():
        if leaving := [row for row in rows if row not in gone]:
            gone.update(leaving)
            flow.append(FlowStep(reason, len(ids) - len(gone), tuple(ids[row] for row in leaving)))
            notes.append(f"left out. {reason}: {some(flow[-1].left_out)}.")
    progress.check()
    groups: dict[str, list[int]] = {}
    for row, name in enumerate(names):
        if row not in gone:
            groups.setdefault(name, []).append(row)
    if not groups:
        raise InputError(f"{file} has no row that names a gene: its ids are {some(ids)}. Check the file.")
    progress.check()
    order = sorted(groups)
    if repeats := tuple(ids[row] for name in order for row in groups[name][1:]):
        flow.append(FlowStep("Merged with another row of the same gene", len(order), repeats))
        merged = [name for name in order if len(groups[name]) > 1]
        notes.append(f"{some(merged)} have several rows, which are merged into each patient's mean.")
    progress.check()
    rows_of = [groups[name] for name in order]
    genes_of = tuple(genes[rows[0]] for rows in rows_of)
    return Features(tuple(order), genes_of, rows_of, tuple(flow), tuple(notes))


def _split_classes(labels: list[list[str]]) -> tuple[list[list[str]], list[str]]:
    """The labels without NanoString's column of code classes, and that column; empty if there is none."""
    for cells in labels if len(labels) > 1 else ():
        if any(cell.casefold().startswith("endogenous") for cell in cells[:100]):
            return [other for other in labels if other is not cells], [cell.casefold() for cell in cells]
    return labels, []


def _control_rows(ids: list[str], classes: list[str]) -> list[int]:
    named = {row for row, name in enumerate(ids) if name[:4].upper() in _STARTS and _CONTROL.fullmatch(name)}
    return sorted(named.union(row for row, kind in enumerate(classes) if _CONTROL_CLASS.match(kind)))


def _reference_rows(ids: list[str], classes: list[str], controls: list[int]) -> dict[int, str]:
    """What to scale by: the housekeeping genes, which follow the amount of RNA, or else positive controls."""
    housekeeping = [row for row, kind in enumerate(classes) if kind.startswith("housekeep")]
    positive = [
        row for row in controls if ids[row].upper().startswith("POS_") or "positive" in classes[row : row + 1]
    ]
    return {row: ids[row] for row in housekeeping or positive}
