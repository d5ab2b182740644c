"""R's usual learners, each after the usual filter of genes with P < 0.05."""

import numpy as np

from prognet.discovery.scaling import centre_and_spread
from prognet.survival.screen import screen_features
from tests.benchmarks.peers.r import run_r

NAMES = ("Lasso", "Ridge", "Forest")
MOST_GENES = 500
SCRIPT = """
suppressMessages({library(survival); library(glmnet); library(ranger)})
set.seed(1)
y <- Surv(pmax(time, 0.01), event)
colnames(x) <- colnames(new) <- paste0("g", seq_len(ncol(x)))
for (alpha in c(1, 0)) {
  fit <- suppressWarnings(cv.glmnet(x, y, family = "cox", alpha = alpha))
  cat(predict(fit, new, s = "lambda.min"), "\\n")
}
# With every distinct time, one forest of 600 patients takes a quarter of an hour.
period <- findInterval(time, quantile(time[event == 1], (1:29) / 30)) + 1
forest <- ranger(x = x, y = Surv(period, event), num.threads = 1, verbose = FALSE)
cat(rowSums(predict(forest, new, verbose = FALSE)$chf), "\\n")
"""


def standardised(cohort, genes):
    layer = cohort.layers["mrna"]
    column = {gene: number for number, gene in enumerate(layer.genes)}
    values = layer.values[:, [column[gene] for gene in genes]].astype(np.float64)
    centre, spread = centre_and_spread(values)
    return np.nan_to_num((values - centre) / spread)


def peer_scores(training, tested):
    """By learner: the tested patients' scores, from the genes that both cohorts have."""
    genes = sorted(set(training.layers["mrna"].genes) & set(tested.layers["mrna"].genes))
    x, new, outcome = standardised(training, genes), standardised(tested, genes), training.outcome
    p_values = screen_features(
        x.astype(np.float32), np.arange(len(x)), outcome, np.empty((len(x), 0))
    ).p_value
    best = np.argsort(p_values)[: min(MOST_GENES, (p_values < 0.05).sum())]
    printed = run_r(SCRIPT, x=x[:, best], new=new[:, best], time=outcome.time, event=outcome.event)
    return {
        name: np.array(line.split(), float) for name, line in zip(NAMES, printed.splitlines(), strict=True)
    }
