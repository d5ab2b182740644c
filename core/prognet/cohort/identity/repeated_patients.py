"""Which samples are one patient: by their ids, or by profiles that stand out, and outcomes that agree."""

import re
from collections import Counter
from dataclasses import dataclass

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from prognet.arrays import BoolArray, FloatArray, IntArray
from prognet.cohort.clinical.identifiers import is_barcode, loose_key, sort_key
from prognet.cohort.endpoint.follow_up import endpoints, full_follow_up
from prognet.cohort.identity.likeness import Pairs, comparisons, pairs_between, pairs_within
from prognet.cohort.model import Cohort, Outcome
from prognet.cohort.outcome_names import UNNAMED

# The largest ratios of distances (see `Pairs`) at which a pair is one patient. Of 3,500 real patients in 20
# cohorts, two reach 0.04 (likely one array under two ids), ten 0.25 to 0.4, and a few more 0.6.
_WITH_RARE_OUTCOME, _BY_PROFILE, _WITH_OTHER_OUTCOME, _WITH_IMPOSSIBLE_OUTCOME = 0.6, 0.25, 0.15, 0.02
_WITH_RARE_OUTCOME_AMONG_SEVERAL, _BY_PROFILE_AMONG_SEVERAL = 0.8, 0.6
_SEVERAL, _SEVERAL_AS_SHARE = 3, 0.02
_COUNTS_TO_SEVERAL, _ABOUT_AS_NEAR = 0.45, 4
# An outcome backs a match if at most this share of the other patients have it too.
_RARE = 0.05
_BY_CHANCE, _BY_CHANCE_AMONG_SEVERAL = 1e-4, 1e-2
# Two deposits of one follow-up differ by rounding, and by the number of days in their month.
_MONTHS_APART, _SHARE_APART = 0.5, 0.015
_UNITS = np.array([1 / 365.25, 1 / 30.4375, 1 / 12, 1, 12, 30.4375, 365.25])
_ACCESSION = re.compile(r"(GSM|SAMN|SRR|ERR)\d{4,}", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class _Outcomes:
    """By pair: whether the outcomes agree, the share of other patients who agree too (1 if they do not), and
    the largest ratio at which the profiles alone make it one patient."""

    agree: BoolArray
    share: FloatArray
    limit: FloatArray | float = _BY_PROFILE


def repeats(cohort: Cohort) -> dict[int, int]:
    """Each row that repeats a patient, with the row of that patient's first id."""
    size = len(cohort.patients)
    if size < 2:
        return {}
    outcome = full_follow_up(cohort)
    labels = np.unique(np.rint(outcome.time * 10) * 2 + outcome.event, return_inverse=True)[1]
    links = [np.zeros((2, 0), np.int64)]
    for comparison in comparisons(cohort, cohort):
        pairs = pairs_within(comparison, labels)
        agree = same_follow_up(outcome.take(pairs.ours), outcome.take(pairs.theirs))
        equal = labels[pairs.ours] == labels[pairs.theirs]
        share = np.where(equal, (np.bincount(labels)[labels[pairs.ours]] - 2) / size, 1.0)
        # A lone pair with different outcomes is two patients, one of whose samples was perhaps mislabelled.
        outcomes = _Outcomes(agree, share, np.where(agree, _BY_PROFILE, 0.0))
        same = _one_patient(pairs, outcomes, size, calls=comparison.calls)
        links.append(np.array([pairs.ours[same], pairs.theirs[same]]))
    ends = np.hstack(links)
    _, patient = connected_components(coo_array((np.ones(ends.shape[1]), tuple(ends)), (size, size)))
    first: dict[int, int] = {}
    linked = sorted(np.unique(ends).tolist(), key=lambda row: sort_key(cohort.patients[row]))
    return {row: kept for row in linked if (kept := first.setdefault(patient[row], row)) != row}


def same_patients(cohort: Cohort, other: Cohort) -> dict[int, int]:
    """Each row of `cohort` whose patient is in `other`, with the row there."""
    if cohort is other:
        return {row: row for row in range(len(cohort.patients))}
    size = min(len(cohort.patients), len(other.patients))
    matches: list[tuple[float, int, int]] = []
    for comparison in comparisons(cohort, other):
        pairs = pairs_between(comparison)
        outcomes = _compare_outcomes(cohort, other, pairs)
        same = _one_patient(pairs, outcomes, size, calls=comparison.calls)
        matches += zip(pairs.ratio[same], pairs.ours[same].tolist(), pairs.theirs[same].tolist(), strict=True)
    nearest = {row: twin for _, row, twin in sorted(matches, reverse=True)}
    return dict(sorted((nearest | _same_by_id(cohort, other)).items()))


def same_follow_up(ours: Outcome, theirs: Outcome) -> BoolArray:
    """Patient by patient, but for rounding."""
    return (ours.event == theirs.event) & (np.abs(ours.time - theirs.time) <= _leeway(ours.time))


def _leeway(months: FloatArray) -> FloatArray:
    return _MONTHS_APART + _SHARE_APART * months


def _one_patient(pairs: Pairs, outcomes: _Outcomes, size: int, *, calls: bool) -> BoolArray:
    """`size` is that of the smaller cohort."""
    rare = outcomes.agree & (outcomes.share <= _RARE)
    by_chance = pairs.by_chance * np.maximum(outcomes.share, 1 / size)
    # Three alike with a rare outcome are one patient; with a common one, they may be a subtype.
    ratio = np.where(rare, pairs.ratio_to_strangers, pairs.ratio)
    alone = 0.0 if calls else outcomes.limit
    beyond_chance = by_chance <= _BY_CHANCE
    same = beyond_chance & (ratio <= np.where(rare, _WITH_RARE_OUTCOME, alone))

    # Where several pairs are clear, so is any that is about as near as they are.
    clear = beyond_chance & (ratio <= np.where(rare, _WITH_RARE_OUTCOME, _COUNTS_TO_SEVERAL))
    widest = np.where(rare, _WITH_RARE_OUTCOME_AMONG_SEVERAL, _BY_PROFILE_AMONG_SEVERAL)
    likely = (pairs.ratio_to_strangers <= widest) & (by_chance <= _BY_CHANCE_AMONG_SEVERAL)
    # Repeats that keep their outcomes say nothing for a pair that does not.
    for kind, vouched in ((outcomes.agree, outcomes.agree), (~outcomes.agree, True)):
        patients = min(len(np.unique(rows[clear & kind])) for rows in (pairs.ours, pairs.theirs))
        if patients >= max(_SEVERAL, _SEVERAL_AS_SHARE * size):
            reach = max(_ABOUT_AS_NEAR * np.median(ratio[clear & kind]), _WITH_OTHER_OUTCOME)
            same |= likely & vouched & (pairs.ratio_to_strangers <= reach)
    return same


def _compare_outcomes(cohort: Cohort, other: Cohort, pairs: Pairs) -> _Outcomes:
    """Any endpoint may agree with any, as a name can be wrong; only one of the same name can disagree."""
    agree, share = np.zeros(len(pairs.ours), bool), np.ones(len(pairs.ours))
    if not len(share):
        return _Outcomes(agree, share)
    their_endpoints = _every_endpoint(other)
    for ours in _every_endpoint(cohort):
        for theirs in their_endpoints:
            scale = (np.nanmedian(ours.time) + 1e-9) / (np.nanmedian(theirs.time) + 1e-9)
            for unit in {1.0, _UNITS[np.abs(np.log(_UNITS / scale)).argmin()]}:
                converted = Outcome(theirs.time * unit, theirs.event, theirs.strata)
                asked = ours.take(pairs.ours)
                equal = same_follow_up(asked, converted.take(pairs.theirs))
                agree |= equal
                share[equal] = np.minimum(share, _share_like(asked, converted))[equal]
    if cohort.endpoint != other.endpoint or cohort.endpoint == UNNAMED:
        return _Outcomes(agree, share)
    ours, theirs = cohort.outcome.take(pairs.ours), other.outcome.take(pairs.theirs)
    # Longer follow-up can add an event, but cannot take one away.
    undone = (ours.event != theirs.event) & (ours.event == (ours.time < theirs.time))
    against = np.where(undone, _WITH_IMPOSSIBLE_OUTCOME, _WITH_OTHER_OUTCOME)
    return _Outcomes(agree, share, np.where(agree, _BY_PROFILE, against))


def _every_endpoint(cohort: Cohort) -> list[Outcome]:
    """For all patients; the time is NaN where one lacks the endpoint."""
    found = [full_follow_up(cohort)]
    for rows, outcome in list(endpoints(cohort).values())[1:]:
        found.append(Outcome.of(np.full(len(cohort.patients), np.nan), np.zeros(len(cohort.patients))))
        found[-1].time[rows], found[-1].event[rows] = outcome.time, outcome.event
    return found


def _share_like(asked: Outcome, among: Outcome) -> FloatArray:
    """The share of `among` that has each asked outcome, not counting one match."""
    counts: IntArray = np.zeros(len(asked), np.int64)
    for event in (False, True):
        times, leeway = np.sort(among.time[among.event == event]), _leeway(asked.time)
        near = times.searchsorted(asked.time + leeway, "right") - times.searchsorted(asked.time - leeway)
        counts = np.where(asked.event == event, near, counts)
    return (counts - 1) / np.isfinite(among.time).sum()


def _same_by_id(cohort: Cohort, other: Cohort) -> dict[int, int]:
    """Rows of `cohort`, with their rows in `other`. A shared id alone is no evidence: many start from 1."""
    their_row = {loose_key(patient): row for row, patient in enumerate(other.patients)}
    keys = map(loose_key, cohort.patients)
    twins = {row: their_row[key] for row, key in enumerate(keys) if key in their_row}
    same = {row: twin for row, twin in twins.items() if _is_accession(cohort.patients[row])}
    return same if same == twins else same | _with_equal_outcomes(cohort, other, twins)


def _is_accession(name: str) -> bool:
    return bool(is_barcode(name) or _ACCESSION.fullmatch(name))


def _with_equal_outcomes(cohort: Cohort, other: Cohort, twins: dict[int, int]) -> dict[int, int]:
    """Only where such pairs are far more common than among patients with different ids."""
    same: dict[int, int] = {}
    for ours in _outcomes(cohort):
        for theirs in _outcomes(other):
            counts = Counter(theirs.values())
            pairs = [row for row, twin in twins.items() if row in ours and twin in theirs]
            equal = [row for row in pairs if ours[row] == theirs[twins[row]]]
            by_chance = sum(counts[outcome] for outcome in ours.values()) - len(equal) + 1
            expected, found = len(pairs) * by_chance / (len(ours) * len(theirs)), len(equal)
            # Chernoff's bound on the Poisson tail.
            if found > expected and found * (1 + np.log(expected / found)) - expected < np.log(1e-3):
                same |= {row: twins[row] for row in equal}
    return same


def _outcomes(cohort: Cohort) -> list[dict[int, tuple[float, bool]]]:
    return [
        {int(row): (time, event) for row, time, event in zip(rows, one.time.round(1), one.event, strict=True)}
        for rows, one in endpoints(cohort).values()
    ]
