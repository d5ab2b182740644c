"""What a source of subnetworks is given, and what it must offer. The sources are in `sources`."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Generic, Protocol, TypeVar

from prognet.citations import References
from prognet.discovery.search_space import SearchSpace
from prognet.discovery.subnetwork import Candidate, Subnetwork
from prognet.discovery.training_pool import Patients
from prognet.discovery.weights import Weighing
from prognet.network.graph import Network
from prognet.network.modules import ModuleCollection
from prognet.runtime.registry import defined_in
from prognet.settings.study_file import StudySettings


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
    its origin. If a source takes `only_hot` genes, its subnetworks have more heat by chance.
    """

    name: str
    heading: str
    phrase: str
    find: Callable[[Search], Findings]
    describe: Callable[[SearchSpace, Weighing, Findings], Iterable[Subnetwork]]
    why_empty: Callable[[SearchSpace, Weighing, Findings], Iterable[str]]
    methods: Callable[[Searched, int, References], Iterable[str]]
    only_hot: bool = False


def sources() -> dict[str, Source]:
    return {source.name: source for source in defined_in("prognet.discovery.sources", "SOURCE")}
