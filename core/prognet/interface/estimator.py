"""The signature as a scikit-learn estimator."""

from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted
from sksurv.util import check_y_survival

from prognet.arrays import BoolArray, FloatArray
from prognet.cohort.loading import load_cohorts
from prognet.cohort.model import Outcome
from prognet.cohort.outcome_names import UNNAMED
from prognet.discovery.matching import matched_values
from prognet.discovery.reference_genes import FEWEST_REFERENCES, has_references
from prognet.discovery.search import describe
from prognet.discovery.training_pool import pool_cohorts
from prognet.errors import InputError
from prognet.interface.studies import study_of
from prognet.runtime.parallel import using_threads
from prognet.runtime.progress import Progress
from prognet.signature.applying import apply_saved
from prognet.signature.learning import freeze, learn
from prognet.study.networks import load_networks, search_space
from prognet.study.score import read_new_patients
from prognet.survival.concordance import harrell_c

# Only the order of the times matters to a signature, so they may be in any unit, and are mapped onto this.
_MONTHS = 120.0


class SignatureEstimator(BaseEstimator):
    """Learns a risk score, by default a gene panel, as each fold of Prognet's own cross-validation does.

    `X` is a DataFrame of patients by genes; for several layers, its columns have two levels, layer and gene.
    `y` is scikit-survival's array of event and time. Parameters are the keys of `[analysis]`, None meaning
    the default, and `settings` takes any other. It gives no verdict, and does not allow for batches.
    """

    def __init__(
        self,
        *,
        networks: Sequence[str] | None = None,
        modules: Sequence[str] | None = None,
        learner: str | None = None,
        panel_genes: int | str | None = None,
        top_modules: int | None = None,
        seed: int | None = None,
        settings: Mapping[str, Any] | None = None,
    ) -> None:
        self.networks, self.modules, self.learner, self.panel_genes = networks, modules, learner, panel_genes
        self.top_modules, self.seed, self.settings = top_modules, seed, settings

    def fit(self, X: pd.DataFrame, y: np.ndarray) -> Self:
        """Sets `signature_` and `subnetworks_`."""
        layers, (event, time), progress = _layers(X), _outcomes(X, y), Progress()
        months = pd.Series(time).rank(pct=True) * _MONTHS
        clinical = pd.DataFrame({"patient": _ids(X), "months": months, "event": event.astype(int)})
        keys = {key: value for key, value in self.get_params(deep=False).items() if value is not None}
        cohort = {"name": "X", "clinical": clinical, "layers": layers, "time": "months", "event": "event"}
        study, given = study_of([cohort], {**keys.pop("settings", {}), **keys})
        analysis = study.analysis
        pool = pool_cohorts(load_cohorts(study.cohort, keep_ids=analysis.keep_ids, given=given))
        with using_threads(None):
            space = search_space(pool, analysis, load_networks(pool, analysis, progress), progress)
            discovery, model = learn(space, pool.patients, progress)
        self.subnetworks_ = describe(space, discovery)
        self.signature_ = freeze(space, model, self.subnetworks_, endpoint=UNNAMED, horizon=_MONTHS / 2)
        self.n_features_in_ = X.shape[1]
        return self

    def predict(self, X: pd.DataFrame) -> FloatArray:
        """Higher means higher risk, in SDs of the training patients' scores. `X` must be on their scale."""
        check_is_fitted(self)
        signature, tables = self.signature_, _layers(X)
        if not signature.formula.term_weights().any():
            return np.zeros(len(X))
        patients, layers, _ = read_new_patients(signature, tables)
        for scaling in (one for one in signature.layers if one.levelled and one.name in layers):
            values = matched_values(scaling.features, scaling.genes, layers[scaling.name], len(patients))
            if (np.isfinite(values).any(axis=1) & ~has_references(values[:, list(scaling.reference)])).any():
                raise InputError(
                    f"X lacks the genes that give a patient's overall level in {scaling.name}. Include at "
                    f"least {FEWEST_REFERENCES} of those in signature_.reference_table(), for every patient."
                )
        scores = apply_saved(signature, layers, name="X", scale="training").score.values
        return pd.Series(scores, patients).reindex(_ids(X), fill_value=0.0).to_numpy()

    def score(self, X: pd.DataFrame, y: np.ndarray) -> float:
        """Harrell's C-index. On the rows that it was fitted to this is apparent, and high even on noise."""
        event, time = _outcomes(X, y)
        return harrell_c(self.predict(X), Outcome.of(time, event))


def _outcomes(X: pd.DataFrame, y: np.ndarray) -> tuple[BoolArray, FloatArray]:
    if len(y) != len(X):
        raise InputError(f"X has {len(X):,} patients and y has {len(y):,}. Give one outcome for each row.")
    try:
        return check_y_survival(y)
    except ValueError as error:
        raise InputError(
            f"y must hold every patient's event and time, from sksurv.util.Surv: {error}"
        ) from error


def _ids(X: pd.DataFrame) -> list[str]:
    """Rows meet their outcomes by position, as everywhere in scikit-learn."""
    return [f"row{number}" for number in range(len(X))]


def _layers(X: pd.DataFrame) -> dict[str, object]:
    if not isinstance(X, pd.DataFrame):
        raise InputError(
            "X must be a DataFrame, whose columns name the genes. In a pipeline, keep the names with "
            'set_output(transform="pandas").'
        )
    X = X.set_axis(_ids(X))
    return {name: X[name] for name in X.columns.unique(0)} if X.columns.nlevels > 1 else {"mrna": X}
