"""From training patients to candidate subnetworks."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from prognet.discovery.heat import score_genes
from prognet.discovery.reference_genes import unsteadiness
from prognet.discovery.search_space import SearchSpace
from prognet.discovery.source import Search, sources
from prognet.discovery.split_weights import split_weights
from prognet.discovery.subnetwork import Candidate, Subnetwork
from prognet.discovery.training_pool import Patients
from prognet.discovery.weights import Weighing, screen_weights
from prognet.survival.screen import Screen


def weigh(space: SearchSpace, patients: Patients, screens: tuple[Screen, ...]) -> Weighing:
    genes = score_genes(space.pool, screens, smallest_p=space.settings.published)
    weights = screen_weights(genes)
    split = space.settings.uses_split_weights and space.modules.modules
    module_weights = split_weights(space, patients, genes) if split else weights
    return Weighing(genes, weights, module_weights, unsteadiness(space.pool, screens))


@dataclass(frozen=True, eq=False)
class Discovery:
    """`found` is what each source found, by its name, and `candidates` all their subnetworks."""

    weighing: Weighing
    found: dict[str, Any]

    @property
    def candidates(self) -> tuple[Candidate, ...]:
        return tuple(candidate for found in self.found.values() for candidate in found.candidates)


def discover(
    space: SearchSpace, patients: Patients, weighing: Weighing, thresholds: Mapping[str, float] | None = None
) -> Discovery:
    search = Search(space, patients, weighing, thresholds)
    return Discovery(weighing, {name: source.find(search) for name, source in sources().items()})


def describe(space: SearchSpace, discovery: Discovery) -> tuple[Subnetwork, ...]:
    """One for each candidate, in order. Results are filed under their names, which must differ."""
    found = [
        subnetwork
        for name, source in sources().items()
        for subnetwork in source.describe(space, discovery.weighing, discovery.found[name])
    ]
    if len({one.name for one in found}) < len(found):
        raise ValueError("two sources gave their subnetworks the same name")
    return tuple(found)


def empty_sources(space: SearchSpace, discovery: Discovery) -> Iterator[str]:
    for name, source in sources().items():
        yield from source.why_empty(space, discovery.weighing, discovery.found[name])
