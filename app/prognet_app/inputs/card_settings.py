"""Between a cohort's file cards and its settings, in both directions."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Literal

from prognet.cohort.guessing.cards import FileCard
from prognet.cohort.guessing.proposing import propose_settings
from prognet.cohort.omics.scales import LAYER_NAMES
from prognet.readers.input_file import Role
from prognet.settings.analysis import AnalysisSettings
from prognet.settings.cohort import CohortSettings
from prognet_app.inputs.draft import Draft, unused_name
from prognet_resources.catalogue import is_built_in

CLINICAL: tuple[Role, ...] = ("clinical", "clinical and layer")
LAYER: tuple[Role, ...] = ("layer", "clinical and layer")
_ANALYSIS_KEYS: dict[Role, str] = {"network": "networks", "gene sets": "modules"}
_UNKNOWN_KIND = LAYER_NAMES["other"]


def make_a_cohort(cards: Sequence[FileCard]) -> bool:
    return all(any(card.role in roles for card in cards) for roles in (CLINICAL, LAYER))


def cards_in(
    draft: Draft, position: int, attached: Sequence[Path], inspected: Mapping[Path, FileCard]
) -> tuple[FileCard, ...]:
    """The cohort's files with the roles that its settings give them. The first cohort also lists networks."""
    settings = draft.cohorts[position]
    uses: dict[Path, tuple[Role, str]] = dict.fromkeys(settings.clinical, ("clinical", ""))
    for name, path in settings.layers.items():
        uses[path] = ("clinical and layer" if path in settings.clinical else "layer", name)
    uses |= {path: ("probes", name) for name, path in settings.probes.items()}
    for role, key in _ANALYSIS_KEYS.items():
        files = (Path(each) for each in getattr(draft.analysis, key) if not is_built_in(each))
        uses |= {path: (role, "") for path in files if position == 0 or path in attached}
    cards = []
    for path in dict.fromkeys([*uses, *attached]):
        card = inspected.get(path) or FileCard(path, "unused", "", inspected=False)
        role, layer = uses.get(path, ("unused", ""))
        cards.append(replace(card, role=role, layer=layer or card.layer))
    return tuple(cards)


def arranged(
    draft: Draft,
    position: int,
    cards: Sequence[FileCard],
    *,
    role: Literal["training", "validation"],
    known_layers: Sequence[str],
    taken_names: Sequence[str],
) -> Draft:
    """The draft with the cohort at `position` made of these cards. This reads the clinical tables."""
    proposed = propose_settings(cards, role=role)
    if position < len(draft.cohorts):
        settings = _with_choices_kept(draft.cohorts[position], proposed)
    else:
        settings = _with_layer_matched(proposed, known_layers)
        settings = settings.updated(name=unused_name(settings.name, taken_names))
    draft = replace(draft, cohorts=(*draft.cohorts[:position], settings, *draft.cohorts[position + 1 :]))
    return draft.with_analysis(
        **{key: _listed(draft, key, cards, kind) for kind, key in _ANALYSIS_KEYS.items()}
    )


def _with_choices_kept(earlier: CohortSettings, proposed: CohortSettings) -> CohortSettings:
    if not set(earlier.clinical) <= set(proposed.clinical):
        return proposed.updated(name=earlier.name, role=earlier.role)
    now_called = {path: name for name, path in proposed.layers.items()}
    renamed = {name: now_called[path] for name, path in earlier.layers.items() if path in now_called}
    changes = {key: getattr(proposed, key) for key in ("clinical", "layers", "probes")}
    for key in ("transforms", "min_detected"):
        changes[key] = {
            renamed[name]: each for name, each in getattr(earlier, key).items() if name in renamed
        }
    if not earlier.time and earlier.clinical != proposed.clinical:
        changes |= {key: getattr(proposed, key) for key in ("time", "event", "start")}
    return earlier.updated(**changes)


def _with_layer_matched(settings: CohortSettings, known: Sequence[str]) -> CohortSettings:
    """A lone layer of unknown kind is taken for the study's lone layer; its card shows this."""
    if len(settings.layers) != 1 or len(known) != 1 or _UNKNOWN_KIND not in (*settings.layers, *known):
        return settings
    return settings.updated(
        layers=dict(zip(known, settings.layers.values(), strict=True)),
        probes=dict(zip(known, settings.probes.values(), strict=False)),
    )


def _listed(draft: Draft, key: str, cards: Sequence[FileCard], role: Role) -> tuple[str, ...]:
    """The user's first file takes the place of the default, which comes back when the last file goes."""
    now, default = getattr(draft.analysis, key), getattr(AnalysisSettings(), key)
    roles = {card.path.as_posix(): card.role for card in cards}
    added = [source for source, each in roles.items() if each == role and source not in now]
    kept = [source for source in now if roles.get(source, role) == role]
    if added and now == default:
        return tuple(added)
    return (*kept, *added) or (default if now else ())
