"""Which patients judge a further analysis."""

from dataclasses import dataclass

from prognet.evidence.unseen_patients import Fitted, Trial, held_out_third
from prognet.figures.charts import Basis
from prognet.results.model import StudyResult
from prognet.results.populations import Population, whole_populations
from prognet.runtime.progress import Progress

ALL_LAYERS = "All layers"


@dataclass(frozen=True)
class Sample:
    """The patients behind a result. `cohorts` are named, as the study may gain others later."""

    name: str
    basis: Basis
    cohorts: tuple[str, ...]


def sample_of(population: Population, basis: Basis | None = None) -> Sample:
    names = tuple(cohort.name for cohort in population.cohorts)
    return Sample(population.name, basis or population.basis, names)


def population_of(result: StudyResult, sample: Sample) -> Population:
    cohorts = tuple(cohort for cohort in result.cohorts if cohort.name in sample.cohorts)
    return Population.of(sample.name, cohorts)


def trial_in(fitted: Fitted, population: Population) -> Trial:
    """The weights of all the training patients, tried in a validation population or on themselves."""
    patients = fitted.space.pool.patients
    judges = patients if population.role == "training" else population.cohorts
    return Trial(fitted.space, patients, fitted.weighing, judges)


def unseen_trial(result: StudyResult, fitted: Fitted, progress: Progress) -> tuple[Sample, Trial]:
    """The validation patients or, without any, a third of the training patients."""
    population = whole_populations(result)[-1]
    if population.role == "validation":
        return sample_of(population), trial_in(fitted, population)
    third = Sample(f"A third of {population.name}", "held out", sample_of(population).cohorts)
    return third, held_out_third(fitted.space, progress)
