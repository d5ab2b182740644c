"""From the joined clinical table to each patient's outcome."""

from collections.abc import Sequence

from prognet.cohort.clinical.missing_codes import MissingCodes, ask_about_codes
from prognet.cohort.clinical.patients import JoinedPatients, with_kept_rows
from prognet.cohort.endpoint.choice import choose_endpoint
from prognet.cohort.endpoint.contacts import with_last_contacts
from prognet.cohort.endpoint.finding import EndpointColumns
from prognet.cohort.endpoint.follow_up import FollowUp, read_follow_up
from prognet.cohort.levels import name_words
from prognet.settings.cohort import CohortSettings


def read_endpoint(
    patients: JoinedPatients,
    settings: CohortSettings,
    offered: tuple[EndpointColumns, ...],
    covariates: Sequence[str],
) -> tuple[JoinedPatients, EndpointColumns, FollowUp]:
    """The patients come back with their repeated rows settled."""
    columns = choose_endpoint(patients, settings, offered)
    patients = with_kept_rows(patients, settings)
    _ask_about_codes(patients, columns, settings, covariates)
    patients = with_last_contacts(patients, columns, settings, offered)
    told = settings.event_values, settings.time_unit, settings.date_order
    return patients, columns, read_follow_up(patients.table, columns, patients.source, *told)


def _ask_about_codes(
    patients: JoinedPatients, columns: EndpointColumns, settings: CohortSettings, covariates: Sequence[str]
) -> None:
    """Only in the columns that are analysed."""
    codes = MissingCodes(settings.missing, settings.missing_in)
    analysed = set(map(name_words, (*columns.time, columns.event, *covariates, *settings.between)))
    for name in (name for name in patients.table.columns if name_words(name) in analysed):
        ask_about_codes(
            patients.overview[name],
            codes,
            patients.source,
            sure=patients.guessed_codes.get(name, ()),
            role="time" if name in columns.time else "status" if name == columns.event else "other",
            real=settings.event_values if name == columns.event else (),
        )
