"""What went into a run: the notes on its files, its seed and its software."""

from collections.abc import Iterator

import pandas as pd

from prognet.analyses.exhibits import Table
from prognet.citations import References
from prognet.results.model import StudyResult


def tables(result: StudyResult) -> Iterator[Table]:
    """The notes may name patients."""
    inputs = (result.cohorts, result.networks, result.collections)
    notes = [(one.name, note) for group in inputs for one in group for note in one.notes]
    frame = pd.DataFrame(notes, columns=["input", "note"])
    yield Table("import_notes", "What was matched or repaired on import", frame)
    rows = [
        ("seed", "", str(result.settings.analysis.seed)),
        *(("version", name, version) for name, version in result.versions.items()),
        *(("input", name, digest) for name, digest in result.input_hashes.items()),
    ]
    frame = pd.DataFrame(rows, columns=["kind", "name", "value"])
    yield Table("provenance", "Seed, versions and input hashes", frame)


def methods(result: StudyResult, cite: References) -> Iterator[str]:
    analysis = result.settings.analysis
    yield (
        f"The analysis used Prognet {result.versions['prognet']} with its {analysis.protocol} protocol and "
        f"random seed {analysis.seed}. Results computed on the patients that chose them are called "
        "apparent, and are given no ordinary P value. Intervals are 95%. The checklist follows REMARK "
        f"{cite('mcshane')}."
    )
