"""The pages in the order of the rail. Each is imported in the background, and built when first shown."""

from dataclasses import dataclass
from typing import Literal

from prognet_app.state import AppState


@dataclass(frozen=True)
class PageEntry:
    title: str
    shortcut: str
    icon: str
    module: str
    class_name: str
    needs: Literal["nothing", "cohorts", "result"] = "nothing"
    section: str = ""

    def available(self, state: AppState) -> bool:
        return {"nothing": True, "cohorts": bool(state.cohorts), "result": state.result is not None}[
            self.needs
        ]


_PAGES, _RESULTS = "prognet_app.pages", "prognet_app.results"

PAGES = {
    "start": PageEntry("Start", "Ctrl+0", "home-outline", f"{_PAGES}.start", "StartPage"),
    "data": PageEntry("Data", "Ctrl+1", "file-table-outline", f"{_PAGES}.data", "DataPage", section="SET UP"),
    "cohort": PageEntry(
        "Cohort", "Ctrl+2", "account-group-outline", f"{_PAGES}.cohort", "CohortPage", "cohorts"
    ),
    "analysis": PageEntry(
        "Analysis", "Ctrl+3", "play-circle-outline", f"{_PAGES}.analysis", "AnalysisPage", "cohorts"
    ),
    "overview": PageEntry(
        "Overview",
        "Ctrl+4",
        "clipboard-pulse-outline",
        f"{_RESULTS}.overview",
        "OverviewPage",
        "result",
        "RESULTS",
    ),
    "subnetworks": PageEntry(
        "Subnetworks", "Ctrl+5", "graph-outline", f"{_RESULTS}.subnetworks", "SubnetworksPage", "result"
    ),
    "panel": PageEntry(
        "Panel", "Ctrl+L", "format-list-checks", f"{_RESULTS}.gene_panel", "PanelPage", "result"
    ),
    "genes": PageEntry("Genes", "Ctrl+6", "dna", f"{_RESULTS}.genes", "GenesPage", "result"),
    "patients": PageEntry(
        "Patients", "Ctrl+7", "account-details-outline", f"{_RESULTS}.patients", "PatientsPage", "result"
    ),
    "further": PageEntry(
        "More analyses", "Ctrl+8", "flask-outline", f"{_RESULTS}.further", "FurtherPage", "result"
    ),
    "validate": PageEntry(
        "Validate", "Ctrl+9", "shield-check-outline", f"{_RESULTS}.validate", "ValidatePage", section="FINISH"
    ),
    "report": PageEntry(
        "Report", "Ctrl+E", "file-document-outline", f"{_RESULTS}.report", "ReportPage", "result"
    ),
}
