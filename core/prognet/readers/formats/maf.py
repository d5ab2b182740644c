"""MAF, with a row for each mutation, as a matrix: 1 if mutated, 0 if not, and NaN if not sequenced."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import cache

import numpy as np

from prognet.arrays import FloatArray
from prognet.readers.cells import is_missing, some
from prognet.readers.formats.cbioportal import Sequencing, read_sequencing
from prognet.readers.formats.values_by_row import has_records, pivot, read_records
from prognet.readers.input_file import Format, InputFile
from prognet.readers.tables import Matrix, MutationList, check_size

_EFFECT = ("variant classification", "effect")

# The words of the MAF specification, the Sequence Ontology, ANNOVAR and SnpEff, without punctuation.
_CHANGES_PROTEIN = re.compile(
    r"missense|nonsense(?!mediated)|nonstop|nonsyn|nonsilent|frameshift|inframe|stop(gain|los)|startlos"
    r"|translationstart|splice(site|acceptor|donor(?!5th|region))|^(exonic)?splicing$|^splice$"
    r"|truncat|^lof$|lossoffunction|proteinaltering|transcriptablation|exonloss|codon(insertion|deletion)"
)
_LEAVES_PROTEIN = re.compile(
    r"silent|synonymous|retained|utr|flank|intron|^igr$|intergenic|upstream|downstream|promoter|rna|noncoding"
    r"|splice(region|donor|polypyrimidine)|targetedregion|regulatory|tfbinding|intragenic|^nmd|denovostart"
    r"|^(wildtype|wt|none|nomutation)$"
)


@cache
def _changes_protein(effect: str) -> bool | None:
    """None where the word does not tell."""
    key = re.sub(r"[\W_]+", "", effect.casefold())
    if _CHANGES_PROTEIN.search(key):
        return True
    return False if _LEAVES_PROTEIN.search(key) else None


def _read(file: InputFile) -> Matrix:
    """Of the classes whose names do not tell, the `mutation_classes` are mutations."""
    path, wanted = file.path, set(map(str.casefold, file.mutation_classes))
    classes = Counter[str]()

    def counts(effect: str) -> bool:
        return _changes_protein(effect) or effect.casefold() in wanted

    def records() -> Iterator[tuple[str, str, float]]:
        for gene, sample, effect in read_records(file, _EFFECT):
            if sample:
                classes[effect] += 1
                yield gene, sample, float(counts(effect))

    genes, samples, listed = pivot(path, records())
    notes = ["a gene is 1 where the sample has a mutation that changes the protein, and otherwise 0."]
    if ignored := [f"{name or 'no class'} ({n:,})" for name, n in classes.most_common() if not counts(name)]:
        notes.append(f"rows that do not count as a mutation: {some(ignored, 20)}.")
    sequencing = read_sequencing(file)
    if unmutated := _without_rows(samples, sequencing.samples):
        notes.append(f"{len(unmutated):,} sequenced samples have no row, so no mutation: {some(unmutated)}.")
    samples += unmutated
    panels = _panels(samples, sequencing)
    on_panels = [gene for name in panels for gene in sequencing.genes.get(name, ())]
    genes = list(dict.fromkeys(genes + on_panels))
    check_size(path, len(genes), len(samples))
    added = ((0, len(genes) - listed.shape[0]), (0, len(unmutated)))
    values = np.pad(listed, added, constant_values=np.nan)
    unlisted = _fill_wild_type(values, genes, panels, sequencing)
    if panels:
        notes.append(f"a gene that is not on a sample's panel is missing there. Panels: {some([*panels])}.")
    if undescribed := tuple(name for name in panels if name not in sequencing.genes):
        notes.append(
            f"no file beside it lists the genes of {some(undescribed)}, so such a panel is taken to hold "
            "the genes that have a row for one of its samples."
        )
    unknown = [name for name in classes if _changes_protein(name) is None and not is_missing(name)]
    left_open = MutationList(unlisted, {name: classes[name] for name in unknown}, undescribed)
    return Matrix(path, {"gene": genes}, samples, values, tuple(notes), mutations=left_open)


def _sample_key(name: str) -> str:
    """A MAF may give a TCGA barcode in full where the lists stop at the sample."""
    return name.upper()[:15] if name.upper().startswith("TCGA-") else name.upper()


def _without_rows(samples: list[str], sequenced: list[str]) -> list[str]:
    """None, if the list names no sample of the file: it is then another study's."""
    with_rows = set(map(_sample_key, samples))
    if with_rows.isdisjoint(map(_sample_key, sequenced)):
        return []
    return [name for name in dict.fromkeys(sequenced) if _sample_key(name) not in with_rows]


def _panels(samples: list[str], sequencing: Sequencing) -> dict[str, list[int]]:
    """The columns of each panel's samples."""
    panel_of = {_sample_key(sample): panel for sample, panel in sequencing.panels.items()}
    panels: dict[str, list[int]] = {}
    for column, sample in enumerate(samples):
        if panel := panel_of.get(_sample_key(sample)):
            panels.setdefault(panel, []).append(column)
    return panels


def _fill_wild_type(
    values: FloatArray, genes: list[str], panels: dict[str, list[int]], sequencing: Sequencing
) -> FloatArray:
    """Sets to 0 every other pair that was sequenced. Returns each sample's value for other genes."""
    wild_type, unlisted = np.isnan(values), np.zeros(values.shape[1], np.float32)
    for name, columns in panels.items():
        seen = ~wild_type[:, columns].all(axis=1)
        covered = np.isin(genes, sequencing.genes[name]) if name in sequencing.genes else seen
        wild_type[np.ix_(np.flatnonzero(~covered), np.array(columns))] = False
        unlisted[columns] = np.nan
    values[wild_type] = 0
    return unlisted


FORMAT = Format(
    "Mutations, one in each row",
    recognises=lambda file: has_records(file, _EFFECT),
    matrix=_read,
    role="layer",
    layer="mutation",
)
