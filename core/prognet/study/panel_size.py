"""Another size of panel for a finished run. The search, the tests and the subnetworks stay as they are."""

from dataclasses import replace

from prognet.analyses.reported import with_reported
from prognet.analyses.running import run_again
from prognet.errors import InputError
from prognet.evidence.panel import describe_panel
from prognet.results.model import StudyResult
from prognet.results.subnetworks import training_fit
from prognet.runtime.parallel import using_threads
from prognet.runtime.progress import Progress
from prognet.settings.analysis import PanelSize
from prognet.signature.learning import freeze, panel_model
from prognet.study.evidence_stages import (
    cross_validate,
    score_validation_cohorts,
    with_held_out,
    with_validation_results,
)
from prognet.study.verdict_stage import restated


def with_panel_size(result: StudyResult, size: PanelSize, progress: Progress | None = None) -> StudyResult:
    """The same folds measure the new panel, and the result records that its size was chosen afterwards."""
    earlier, planned = result.panel, result.settings.analysis.panel_genes
    if earlier is None:
        raise InputError(
            f'This run has no panel, as its learner is "{result.settings.analysis.chosen_learner}".'
        )
    if size not in (offered := [one.size for one in earlier.sizes]):
        raise InputError(f"The panel’s size must be one of those compared: {', '.join(map(str, offered))}.")
    if size == planned:
        return result
    progress, result = progress or Progress(), result.with_analysis(panel_genes=size)
    with using_threads(None):
        with progress.stage("discovery", "Choosing the genes"):
            fitted = training_fit(result, progress)
            space, stored = fitted.space, result.signature
            fitted = replace(fitted, model=panel_model(space, space.pool.patients, fitted.weighing))
            signature = freeze(space, fitted.model, (), endpoint=stored.endpoint, horizon=stored.horizon)
            panel = describe_panel(space, fitted.model)
            assert panel is not None
            panel = replace(panel, earlier_sizes=(*earlier.earlier_sizes, planned))
            result = replace(result, signature=signature, panel=panel, scores=fitted.training_scores())
        scored = score_validation_cohorts(result, fitted, progress)
        result = with_held_out(result, fitted, cross_validate(space, progress))
        if scored:
            result = with_validation_results(result, fitted, scored, progress)
        result = run_again(restated(result, progress), lambda analysis: analysis.follows_signature, progress)
        return with_reported(result)
