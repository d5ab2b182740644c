"""Train on one breast cohort and test on the others: python -m tests.benchmarks.accuracy"""

import numpy as np

from prognet.evidence.unseen_patients import Fitted, apply_model, score_cohort
from prognet.runtime.progress import Progress
from prognet.signature.learning import baseline_model, learn
from prognet.survival.concordance import harrell_c
from tests.benchmarks.tables import print_table
from tests.studies import SHARED, real_cohort, space_for

TRAINING = ("NKI", "Duke", "UNC")
SIMMS_MODULES = str(SHARED / "data/modules/simms_500_modules.txt")
METHODS = {
    "Default": {},
    "With Hallmark": {"modules": ("pid", "hallmark")},
    "Published SIMMS": {"protocol": "published", "networks": (), "modules": (SIMMS_MODULES,)},
}


def main():
    cohorts = {name: real_cohort(name) for name in (*TRAINING, "GSE25066")}
    c_indices = {}
    for training in TRAINING:
        tested = {name: cohort for name, cohort in cohorts.items() if name != training}
        for method, analysis in METHODS.items():
            space = space_for([cohorts[training]], **analysis)
            discovery, model = learn(space, space.pool.patients, Progress())
            fitted = Fitted(space, discovery.weighing, discovery.candidates, model)
            for name, cohort in tested.items():
                score = score_cohort(fitted, cohort, Progress()).refitted.score
                c_indices.setdefault((training, name), {})[method] = harrell_c(score.values, cohort.outcome)
        baseline = baseline_model(space, space.pool.patients, discovery.weighing)
        for name, cohort in tested.items():
            score = apply_model(space, baseline, cohort, "auto").score
            c_indices[training, name]["No network"] = harrell_c(score.values, cohort.outcome)
    c_indices["**Mean**", ""] = {
        method: np.mean([row[method] for row in c_indices.values()]) for method in (*METHODS, "No network")
    }
    print_table(
        [
            {"Trained on": training, "Tested on": tested} | {method: f"{c:.3f}" for method, c in row.items()}
            for (training, tested), row in c_indices.items()
        ]
    )


if __name__ == "__main__":
    main()
