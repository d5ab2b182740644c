"""How well one patient is told from two: python -m tests.benchmarks.identity [real|between|within|cost]"""

import sys
import time
import tracemalloc
from collections import Counter
from itertools import permutations

import numpy as np

from prognet.cohort.identity.overlap import without_overlap
from prognet.cohort.identity.repeated_patients import repeats, same_patients
from prognet.cohort.model import Outcome
from prognet.datasets.simulation import simulate_cohorts
from tests.benchmarks.tables import print_table
from tests.repeats import (
    CHANGES,
    changed,
    deposit,
    every_real_cohort,
    only,
    with_genes,
    with_outcome,
    with_repeats,
    with_unrelated_outcome,
)
from tests.studies import with_values


def strangers(name, cohorts, pairs):
    wrong = sum(len(repeats(cohort)) for cohort in cohorts) + sum(len(same_patients(*pair)) for pair in pairs)
    return {"Different patients": name, "Checks": len(cohorts) + len(pairs), "Taken for one": wrong}


def halves(cohorts, rng, other_endpoint=False):
    pairs = []
    for cohort in cohorts:
        first, second = np.array_split(rng.permutation(len(cohort.patients)), 2)
        later = deposit(cohort, second, "B")
        pairs.append(
            (with_unrelated_outcome(later, rng) if other_endpoint else later, deposit(cohort, first, "A"))
        )
    return pairs


def censored(cohort):
    """At the first quartile, and with no record of what came after."""
    outcome, limit = cohort.outcome, np.quantile(cohort.outcome.time, 0.25)
    cut = Outcome.of(np.minimum(outcome.time, limit), outcome.event & (outcome.time < limit))
    return with_outcome(cohort, cut, cohort.endpoint)


def in_batches(cohort, rng, size):
    def change(values):
        batch = rng.integers(max(2, len(values) // size), size=len(values))
        shifts = 1.5 * np.nanstd(values, axis=0) * rng.standard_normal((batch.max() + 1, values.shape[1]))
        return (values + shifts[batch]).astype(np.float32)

    return with_values(cohort, change)


def real(cohorts, every_endpoint, rng):
    others = [(a, b) for a, b in permutations(every_endpoint, 2) if a.name < b.name]
    rows = [strangers("Each cohort and endpoint, and each pair", every_endpoint, others)]
    rows.append(strangers("Random halves", [], halves(cohorts * 5, rng)))
    rows.append(strangers("Random halves, with another endpoint", [], halves(cohorts * 5, rng, True)))
    kinds = {f"{count} genes": [with_genes(c, count, rng) for c in cohorts * 5] for count in (200, 50, 20)}
    kinds["12 patients"] = [deposit(c, rng.permutation(len(c.patients))[:12], "S") for c in cohorts * 5]
    kinds["Three quarters censored on one day"] = list(map(censored, cohorts))
    kinds |= {f"Batches of {size}": [in_batches(c, rng, size) for c in cohorts] for size in (50, 8)}
    kinds["Copy number alone"] = [only(c, "cna") for c in cohorts if "cna" in c.layers] * 5
    kinds["Simulated, 40 genes"] = [
        simulate_cohorts(patients=(1000,), genes=40, seed=seed).cohorts[0] for seed in range(20)
    ]
    rows += [
        strangers(f"{name}: whole and in halves", part, halves(part, rng)) for name, part in kinds.items()
    ]
    print_table(rows)


def tally(cases):
    """`cases` are pairs of the rows found and the rows that are right."""
    count = Counter()
    for found, right in cases:
        count.update(right=len(right), found=len(found & right), wrong=len(found - right))
    return f"{count['found'] / count['right']:.1%}" + (f" ({count['wrong']} wrong)" if count["wrong"] else "")


def redeposited(cohort, rng, change, *, shared=10, new=20, genes=2000, other_endpoint=False):
    order = rng.permutation(len(cohort.patients))
    training = deposit(cohort, order[new:], "T", "training")
    later = changed(deposit(cohort, order[: new + shared], "V"), change, rng)
    later = with_genes(with_unrelated_outcome(later, rng) if other_endpoint else later, genes, rng)
    return set(same_patients(later, training)), set(range(new, min(new + shared, len(order))))


def between(cohorts, rng):
    designs = {
        "10 of 30": {},
        "other endpoint": {"other_endpoint": True},
        "1 of 21": {"shared": 1},
        "1 of 21, other endpoint": {"shared": 1, "other_endpoint": True},
        "3 of 6": {"shared": 3, "new": 3},
        "all": {"shared": 10_000, "new": 0},
        "50 genes": {"genes": 50},
        "50 genes, other endpoint": {"genes": 50, "other_endpoint": True},
    }
    print_table(
        [
            {"Found between cohorts": change}
            | {
                name: tally(redeposited(c, rng, change, **how) for c in cohorts)
                for name, how in designs.items()
            }
            for change in CHANGES
        ]
    )


def run_again(cohort, rng, change, *, share=0.2, times=1, genes=2000, prepare=lambda cohort: cohort):
    cohort, size = prepare(with_genes(cohort, genes, rng)), len(cohort.patients)
    rows = np.tile(rng.permutation(size)[: max(1, int(share * size))], times)
    return set(repeats(with_repeats(cohort, rows, change, rng))), set(range(size, size + len(rows)))


def within(cohorts, rng):
    designs = {
        "a fifth twice": {},
        "one twice": {"share": 0},
        "all twice": {"share": 1},
        "a fifth three times": {"times": 2},
        "50 genes": {"genes": 50},
        "most censored on one day": {"prepare": censored},
    }
    print_table(
        [
            {"Found within a cohort": change}
            | {
                name: tally(run_again(c, rng, change, **how) for c in cohorts)
                for name, how in designs.items()
            }
            for change in (
                "unchanged",
                "shifted",
                "30% missing",
                "noise 0.2 SD",
                "noise 0.5 SD",
                "noise 1 SD",
            )
        ]
    )


def cost(brca):
    studies = {"TCGA BRCA, three layers": [brca]}
    for sizes in ((5000,), (10_000,), (5000, 5000)):
        simulation = simulate_cohorts(patients=sizes, genes=2000, layers=("mrna",))
        studies[" + ".join(f"{size:,}" for size in sizes) + " simulated"] = simulation.cohorts
    rows = []
    for name, cohorts in studies.items():
        start = time.process_time()
        kept = without_overlap(cohorts)
        seconds = time.process_time() - start
        tracemalloc.start()
        without_overlap(cohorts)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        lost = sum(len(a.patients) - len(b.patients) for a, b in zip(cohorts, kept, strict=True))
        rows.append({"Study": name, "CPU s": f"{seconds:.2f}", "Peak MB": peak // 10**6, "Left out": lost})
    print_table(rows)


def main(parts):
    every_endpoint = every_real_cohort()
    cohorts = list({cohort.name: cohort for cohort in reversed(every_endpoint)}.values())
    expression = [with_genes(only(cohort, "mrna"), 2000, np.random.default_rng(0)) for cohort in cohorts]
    tasks = {
        "real": lambda rng: real(cohorts, every_endpoint, rng),
        "between": lambda rng: between(expression, rng),
        "within": lambda rng: within(expression, rng),
        "cost": lambda rng: cost(next(cohort for cohort in cohorts if cohort.name == "tcga_brca")),
    }
    for part in parts or tasks:
        tasks[part](np.random.default_rng(1))


if __name__ == "__main__":
    main(sys.argv[1:])
