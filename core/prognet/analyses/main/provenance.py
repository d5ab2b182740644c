"""What went into a run: the notes on its files, its seed and its software."""

from collections.abc import Iterator

import pandas as pd

from prognet.analyses.exhibits import Table
from prognet.citations import References
from prognet.results.model import StudyResult


def import_table(result: StudyResult) -> pd.DataFrame:
    """These notes may name patients."""
    sources = [
        (one.name, one.notes)
        for group in (result.cohorts, result.networks, result.collections)
        for one in group
    ]
    return pd.DataFrame(
        [(name, note) for name, notes in sources for note in notes], columns=["input", "note"]
    )


def provenance_table(result: StudyResult) -> pd.DataFrame:
    rows = [
        ("seed", "", str(result.settings.analysis.seed)),
        *(("version", name, version) for name, version in result.versions.items()),
        *(("input", name, digest) for name, digest in result.input_hashes.items()),
    ]
    return pd.DataFrame(rows, columns=["kind", "name", "value"])


def tables(result: StudyResult) -> Iterator[Table]:
    yield Table("import_notes", "What was matched or repaired on import", import_table(result))
    yield Table("provenance", "Seed, versions and input hashes", provenance_table(result))


def methods(result: StudyResult, cite: References) -> Iterator[str]:
    analysis = result.settings.analysis
    yield (
        f"The analysis used Prognet {result.versions['prognet']} with its {analysis.protocol} protocol and "
        f"random seed {analysis.seed}. Results computed on the patients that chose them are called "
        "apparent, and are given no ordinary P value. Intervals are 95%. The checklist follows REMARK "
        f"{cite('mcshane')}."
    )
