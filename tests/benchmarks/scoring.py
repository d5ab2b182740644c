"""Whether a real patient's result is their own: python -m tests.benchmarks.scoring

Each cohort's signature is learnt from 60% of its patients. The rest are scored together, singly, in
subgroups and after a shift; the disease's other cohorts stand for other laboratories.
"""

import numpy as np

from prognet.cohort.model import subset
from prognet.errors import InputError
from prognet.runtime.parallel import random_stream
from prognet.runtime.progress import Progress
from prognet.signature.applying import apply_formula
from prognet.signature.learning import layer_scalings, learn
from prognet.signature.placing import place
from tests.benchmarks.tables import print_table
from tests.studies import DISEASES, disease_cohort, space_for, with_values

SINGLES = 25


def trial(cohort, others):
    trained = random_stream(1, "scoring benchmark").random(len(cohort.patients)) < 0.6
    space, new = space_for([subset(cohort, trained)]), subset(cohort, ~trained)
    _, model = learn(space, space.pool.patients, Progress())
    scalings = layer_scalings(space, model.scoring)

    def fixed_groups(patients):
        """-1 for a patient who gets no fixed group."""
        try:
            applied = apply_formula(model.formula, place(scalings, patients.layers, name=""))
        except InputError:
            return np.full(len(patients.patients), -1)
        return np.where(applied.scorable & (not applied.relative), applied.score.groups(2), -1)

    def singly(patients):
        rows = range(min(SINGLES, len(patients.patients)))
        return np.concatenate([fixed_groups(subset(patients, [row])) for row in rows])

    together = fixed_groups(new)
    levels = random_stream(1, "levels").uniform(-1, 1, (len(together), 1))
    parts = [together == 0, together == 1]
    parts += [
        (new.clinical[name] == level).to_numpy()
        for name in ("er", "grade", "subtype")
        if name in new.clinical
        for level in new.clinical[name].dropna().unique()
    ]
    in_parts = [(fixed_groups(subset(new, rows)), together[rows]) for rows in parts if rows.any()]
    return {
        "Same laboratory: given a fixed group": together >= 0,
        "The same result alone": singly(new) == together[:SINGLES],
        "The same result in a subgroup": np.concatenate([own == whole for own, whole in in_parts] or [[]]),
        "The same result after a shift of up to 1": fixed_groups(with_values(new, lambda v: v + levels))
        == together,
        "Other laboratory, whole file: given a fixed group": np.concatenate(
            [fixed_groups(o) >= 0 for o in others]
        ),
        "Other laboratory, alone: given a fixed group": np.concatenate(
            [singly(other) >= 0 for other in others]
        ),
    }


def main():
    trials = []
    for folders in DISEASES.values():
        cohorts = [disease_cohort(folder) for folder in folders]
        trials += [trial(one, [other for other in cohorts if other is not one]) for one in cohorts]
    # Signatures of gene-centred cohorts give nobody a fixed group.
    usable = [one for one in trials if next(iter(one.values())).any()]
    print(f"{len(usable)} of {len(trials)} cohorts can give fixed groups.")
    hits = {name: np.concatenate([one[name] for one in usable]) for name in usable[0]}
    print_table(
        [{"Patients": name, "Share": f"{own.mean():.1%}", "Of": len(own)} for name, own in hits.items()]
    )


if __name__ == "__main__":
    main()
