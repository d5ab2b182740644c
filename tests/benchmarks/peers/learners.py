"""R's usual learners, each after the usual filter of genes with P < 0.05."""

import time

import numpy as np

from prognet.discovery.scaling import centre_and_spread
from prognet.runtime.parallel import using_threads
from prognet.runtime.progress import Progress
from prognet.signature.learning import learn
from prognet.survival.screen import screen_features
from tests.benchmarks.peers.r import run_r
from tests.studies import disease_cohort, space_for

NAMES = ("Lasso", "Ridge", "Forest")
MOST_GENES = 500
SCRIPT = """
suppressMessages({library(survival); library(glmnet); library(ranger)})
set.seed(1)
y <- Surv(pmax(time, 0.01), event)
colnames(x) <- colnames(new) <- paste0("g", seq_len(ncol(x)))
# The path ends as it does for wide data; further on, one fit of 600 patients takes many minutes.
for (alpha in c(1, 0)) {
  fit <- suppressWarnings(cv.glmnet(x, y, family = "cox", alpha = alpha, lambda.min.ratio = 0.01))
  cat(predict(fit, new, s = "lambda.min"), "\\n")
}
# With every distinct time, such a forest takes minutes too.
period <- findInterval(time, quantile(time[event == 1], (1:29) / 30)) + 1
forest <- ranger(x = x, y = Surv(period, event), num.threads = 1, verbose = FALSE)
cat(rowSums(predict(forest, new, verbose = FALSE)$chf), "\\n")
"""
TIMED = """
suppressMessages({library(survival); library(glmnet)})
y <- Surv(pmax(time, 0.01), event)
cat(system.time(cv.glmnet(x, y, family = "cox", alpha = 0))[["elapsed"]])
"""


def standardised(cohort, genes):
    layer = cohort.layers["mrna"]
    column = {gene: number for number, gene in enumerate(layer.genes)}
    values = layer.values[:, [column[gene] for gene in genes]].astype(np.float64)
    centre, spread = centre_and_spread(values)
    return np.nan_to_num((values - centre) / spread)


def filtered(x, outcome):
    screen = screen_features(x.astype(np.float32), np.arange(len(x)), outcome, np.empty((len(x), 0)))
    return np.argsort(screen.p_value)[: min(MOST_GENES, (screen.p_value < 0.05).sum())]


def peer_scores(training, tested):
    """By learner: the tested patients' scores, from the genes that both cohorts have."""
    genes = sorted(set(training.layers["mrna"].genes) & set(tested.layers["mrna"].genes))
    x, new, outcome = standardised(training, genes), standardised(tested, genes), training.outcome
    best = filtered(x, outcome)
    printed = run_r(SCRIPT, x=x[:, best], new=new[:, best], time=outcome.time, event=outcome.event)
    return {
        name: np.array(line.split(), float) for name, line in zip(NAMES, printed.splitlines(), strict=True)
    }


def compare():
    cohort = disease_cohort("colorectal_gse17536")
    space, outcome = space_for([cohort]), cohort.outcome
    with using_threads(1):
        for _ in range(2):  # the first loads the kernels
            started = time.perf_counter()
            learn(space, space.pool.patients, Progress(), score_only=True)
            seconds = time.perf_counter() - started
    x = standardised(cohort, cohort.layers["mrna"].genes)
    printed = run_r(TIMED, x=x[:, filtered(x, outcome)], time=outcome.time, event=outcome.event)
    return [
        {
            "work": f"A panel from {x.shape[1]:,} genes, with its screen, n = {len(x)}",
            "peer": f"cv.glmnet's ridge on {MOST_GENES} genes, without the screen",
            "prognet_seconds": seconds,
            "peer_seconds": float(printed),
            "target": 20,
        }
    ]
