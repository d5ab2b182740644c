"""Each real cohort's verdict under several seeds: python -m tests.benchmarks.verdicts [SEEDS]"""

from collections import Counter

from prognet.evidence.batches import with_batches
from prognet.evidence.global_test import Omics, prognostic_test
from prognet.evidence.null_tests import passed
from prognet.runtime.progress import Progress
from tests.benchmarks.trials import print_parts, reseeded
from tests.studies import DISEASES, disease_cohort, space_for


def verdicts(seeds=8):
    always = []
    for name in (name for names in DISEASES.values() for name in names):
        space = space_for([with_batches(disease_cohort(name), None)])
        omics, patients = Omics.of(space, Progress()), space.pool.patients
        tests = [
            prognostic_test(omics, patients, reseeded(space.settings, seed), Progress())
            for seed in range(1, seeds + 1)
        ]
        answers = Counter(
            ("prognostic" if passed(test) else "no evidence") + " (borderline)" * test.borderline
            for test in tests
        )
        always.append(all(map(passed, tests)))
        p_values = [test.p_value for test in tests]
        row = {
            "Cohort": name,
            "Events": patients.outcome.events,
            "P": f"{min(p_values):.4f} to {max(p_values):.4f}",
            "Most draws": f"{max(test.draws for test in tests):,}",
            "Verdicts": ", ".join(f"{count} {answer}" for answer, count in answers.items()),
        }
        yield row
    total = f"{sum(always)} of {len(always)} prognostic under every seed"
    yield dict.fromkeys(row, "") | {"Cohort": "**All**", "Verdicts": total}


if __name__ == "__main__":
    print_parts(verdicts)
