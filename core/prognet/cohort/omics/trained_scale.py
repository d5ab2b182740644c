"""Taking new patients to the scale of a training layer. Each is judged by their own values alone."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from prognet.arrays import FloatArray
from prognet.cohort.omics.layers import RawLayer
from prognet.cohort.omics.scales import (
    ABOVE_ANY_LOG,
    ABOVE_LOGGED_EXPRESSION,
    CPM,
    KEPT_UNLOGGED,
    LOG_ZERO_MISSING,
    ZERO_MISSING,
    Scale,
    often_exceed,
)
from prognet.errors import InputError

_MOST_JUDGED = 5000
# So many values, with none high among them, are surely logged; and so few might be anything.
_MANY, _FEW = 200, 10


def scale_as_trained(raw: RawLayer, scale: Scale, trained: str, centres: Mapping[str, float]) -> Scale:
    """`scale` with the transform that every patient calls for. `centres` are the training means."""
    view, features = raw.view, raw.features
    judged = range(0, len(features.names), len(features.names) // _MOST_JUDGED + 1)
    rows = np.array([features.rows[at][0] for at in judged])
    means = np.array([centres.get(features.names[at], np.nan) for at in judged])
    wanted: dict[tuple[str, float | None], str] = {}
    without_zeros: dict[tuple[str, float | None], str] = {}
    for column in raw.columns:
        values = view.values[rows, column]
        given = ~np.isnan(values)
        if not values[given].any():
            continue
        own = raw.scale_of(values)
        transform = _transform(trained, own, values[given], means[given])
        either = transform in ("log2", LOG_ZERO_MISSING) and values.all()
        needs = without_zeros if either else wanted
        needs[transform, own.log_base if transform == CPM else None] = view.samples[column]
    # Without a zero, it is all one whether zeros are missing.
    if without_zeros and not wanted.keys() & {("log2", None), (LOG_ZERO_MISSING, None)}:
        wanted |= [max(without_zeros.items())]
    if len(wanted) > 1:
        needed = " and ".join(f'"{transform}" for {sample}' for (transform, _), sample in wanted.items())
        raise InputError(
            f"{view.matrix.path.name}: its patients do not seem to be on one scale, as the transform would "
            f"be {needed}. Put every patient on the log scale of the training data."
        )
    transform, log_base = next(iter(wanted), ("none" if trained == KEPT_UNLOGGED else trained, None))
    return replace(scale, transform=transform, log_base=log_base)


def _transform(trained: str, own: Scale, values: FloatArray, means: FloatArray) -> str:
    if trained == KEPT_UNLOGGED:
        return "none"
    if trained == "none":
        # Logged values were used as they stood in training, even if they were counts.
        return "none" if own.log_base or own.transform == ZERO_MISSING else own.transform
    if trained in ("M to beta", "beta to M"):
        is_beta = ((values >= 0) & (values <= 1)).all()
        return trained if is_beta == (trained == "beta to M") else "none"
    if trained in (ZERO_MISSING, LOG_ZERO_MISSING):
        return LOG_ZERO_MISSING if often_exceed(values, ABOVE_ANY_LOG) else ZERO_MISSING
    if trained == CPM and own.log_base:
        return CPM
    return "none" if _are_logged(values, means) else trained


def _are_logged(values: FloatArray, means: FloatArray) -> bool:
    """Where the values leave it open, they are logged unless a log takes them near the training means."""
    if often_exceed(values, ABOVE_ANY_LOG):
        return False
    high = often_exceed(values, ABOVE_LOGGED_EXPRESSION)
    if (values < 0).any() or (len(values) >= _MANY and not high):
        return not high
    if np.isnan(means).all():
        return len(values) >= _FEW and not high
    # A second log also narrows the spread, which brings any values somewhat nearer.
    return bool(np.nansum(np.abs(values - means)) < 2 * np.nansum(np.abs(np.log2(values + 1) - means)))
