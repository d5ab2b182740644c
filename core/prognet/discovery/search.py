"""From training patients to candidate subnetworks, through each of the `sources`."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Generic, Protocol, TypeVar

import numpy as np

from prognet.arrays import BoolArray, FloatArray
from prognet.citations import References
from prognet.discovery.heat import score_genes, screen_layers
from prognet.discovery.reference_genes import unsteadiness
from prognet.discovery.search_space import SearchSpace
from prognet.discovery.subnetwork import Candidate, Subnetwork
from prognet.discovery.training_pool import Patients
from prognet.discovery.weights import Weighing, screen_weights, split_weights
from prognet.network.graph import Network
from prognet.network.modules import ModuleCollection
from prognet.runtime.registry import defined_in
from prognet.settings.study_file import StudySettings
from prognet.survival.screen import FeatureTests, Screen


@dataclass(frozen=True, eq=False)
class Search:
    """One search for subnetworks. `thresholds`, by network name, replace diffusion's quick rule."""

    space: SearchSpace
    patients: Patients
    weighing: Weighing
    thresholds: Mapping[str, float] | None = None


@dataclass(frozen=True, eq=False)
class Found:
    """A source's distinct subnetworks. A subclass adds what else the source needs to describe them."""

    candidates: tuple[Candidate, ...]


class Searched(Protocol):
    """What a finished run says of its search."""

    @property
    def settings(self) -> StudySettings: ...
    @property
    def networks(self) -> tuple[Network, ...]: ...
    @property
    def collections(self) -> tuple[ModuleCollection, ...]: ...
    @property
    def betas(self) -> dict[str, float]: ...
    @property
    def thresholds(self) -> dict[str, float]: ...


Findings = TypeVar("Findings", bound=Found)


@dataclass(frozen=True)
class Source(Generic[Findings]):
    """`find` runs in every fold and permutation, and finds nothing where the settings turn it off.

    `describe` gives a `Subnetwork` for each candidate, `why_empty` a sentence for each input that gave none,
    and `methods`, from the number found, the paragraph under `heading`. `phrase` leads from a subnetwork to
    its origin. If a source takes `only_hot` genes, its subnetworks have more heat by chance. `reads` marks
    the genes whose scores can affect `find`; in shuffled data no others are screened.
    """

    name: str
    heading: str
    phrase: str
    find: Callable[[Search], Findings]
    describe: Callable[[SearchSpace, Weighing, Findings], Iterable[Subnetwork]]
    why_empty: Callable[[SearchSpace, Weighing, Findings], Iterable[str]]
    methods: Callable[[Searched, int, References], Iterable[str]]
    only_hot: bool = False
    reads: Callable[[SearchSpace], BoolArray] = lambda space: np.ones(len(space.pool.genes), dtype=np.bool_)


@dataclass(frozen=True, eq=False)
class Discovery:
    """`found` is what each source found, by its name, and `candidates` all their subnetworks."""

    weighing: Weighing
    found: dict[str, Any]

    @cached_property
    def candidates(self) -> tuple[Candidate, ...]:
        return tuple(candidate for found in self.found.values() for candidate in found.candidates)


def sources() -> dict[str, Source]:
    return {source.name: source for source in defined_in("prognet.discovery.sources", "SOURCE")}


def weigh(space: SearchSpace, patients: Patients, screens: tuple[Screen, ...] | None = None) -> Weighing:
    """Without `screens`, the patients are screened here."""
    screens = screens or screen_layers(space.pool, patients)
    return replace(weigh_tests(space, patients, screens, unsteadiness(space.pool, screens)), screens=screens)


def weigh_tests(
    space: SearchSpace, patients: Patients, tests: tuple[FeatureTests, ...], unsteady: FloatArray
) -> Weighing:
    genes = score_genes(space.pool, tests, smallest_p=space.settings.published)
    weights = screen_weights(genes)
    split = space.settings.uses_split_weights and space.modules.modules
    module_weights = split_weights(space, patients, genes) if split else weights
    return Weighing(genes, weights, module_weights, unsteady)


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
