"""The sections of the report, under which tables and figures are filed."""

OVERVIEW = "Overview"
COHORT = "Cohort"
GENES = "Genes"
SUBNETWORKS = "Subnetworks"
PATIENTS = "Patients"
VALIDATION = "Validation"
FURTHER = "Further analyses"
