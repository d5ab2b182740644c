"""A run in a few plain lines, for the terminal and a notebook."""

from prognet.analyses.main.panel import panel_sentence
from prognet.analyses.main.patients import cohorts_text
from prognet.analyses.main.subnetworks import stability_text
from prognet.analyses.main.validation import headline_sentence
from prognet.analyses.main.verdict import caveats
from prognet.results.model import StudyResult

_LEADING = 5


def answers(result: StudyResult) -> list[str]:
    """The verdict, then who was analysed, whatever else a reader must know, and each validation."""
    tested = f" Tested in {cohorts_text(result, result.validation_cohorts)}." * bool(
        result.validation_cohorts
    )
    lines = [*verdict.sentences, verdict.detail] if (verdict := result.verdict) else []
    lines += [
        f"Trained on {cohorts_text(result, result.training)}.{tested}",
        panel_sentence(result),
        *caveats(result),
    ]
    return [*filter(None, lines)] + [f"In {one.name}: {headline_sentence(one)}" for one in result.validation]


def describe_result(result: StudyResult) -> str:
    lines = [result.empty_reason or f"{len(result.subnetworks)} subnetworks. The leading ones:"]
    for found in result.subnetworks[:_LEADING]:
        p_value = "" if found.p_value is None else f"P = {found.p_value:.2g} allowing for selection, "
        lines.append(
            f"  {found.subnetwork.name}" + f" ({p_value}{stability_text(found)})" * bool(result.held_out)
        )
    return "\n".join([*answers(result), "", *lines])
