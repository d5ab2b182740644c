"""The choices on a file's card: which columns hold the outcome, and how a layer is scaled."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, get_args

from PySide6.QtWidgets import QLineEdit, QWidget

from prognet.cohort.endpoint.choice import choose_endpoint
from prognet.cohort.endpoint.finding import EndpointColumns
from prognet.cohort.endpoint.status import MAX_STATES, event_levels
from prognet.cohort.endpoint.times import holds_dates
from prognet.cohort.files import CohortFiles
from prognet.cohort.guessing.cards import FileCard
from prognet.cohort.levels import level_counts
from prognet.errors import InputError
from prognet.settings.cohort import CohortSettings, TimeUnit, Transform
from prognet_app.widgets.controls import Choice, button
from prognet_app.widgets.layout import grid
from prognet_app.widgets.text import label, tooltip

Edit = Callable[..., object]

_LAYER_TITLES = {
    "mrna": "Gene expression",
    "cna": "Copy number",
    "methylation": "Methylation",
    "mutation": "Mutations",
    "protein": "Protein",
    "omics": "Other",
}
# The answers to questions that no list on the card shows.
_ANSWERS = ("missing_in", "repeated_rows", "further_samples", "mutation_classes", "date_order")
_DETECTED_SHARES = (0.0, 0.1, 0.25, 0.5, 0.75)


class _Choices(QWidget):
    """Labelled drop-down lists, two to a line."""

    def __init__(self) -> None:
        super().__init__()
        self._labels: dict[QWidget, QWidget] = {}
        self._grid = grid(8, 6)
        self.setLayout(self._grid)
        for position in (0, 2):
            self._grid.setColumnMinimumWidth(position, 78)
            self._grid.setColumnStretch(position + 1, 1)

    def _add(self, name: str, tip: str, on_change: Callable[[Any], object]) -> Choice:
        choice = Choice(name, on_change=on_change).narrow(8)
        self._place(choice, name, tip)
        return choice

    def _place(self, field: QWidget, name: str, tip: str) -> None:
        field.setToolTip(tooltip(tip))
        line, side = divmod(len(self._labels), 2)
        words = self._labels[field] = label(name, "muted", tip=tip)
        words.setContentsMargins(8 * side, 0, 0, 0)
        self._grid.addWidget(words, line, 2 * side)
        self._grid.addWidget(field, line, 2 * side + 1)

    def _offer(self, field: QWidget, offered: bool) -> None:
        field.setVisible(offered)
        self._labels[field].setVisible(offered)


def endpoint_columns(files: CohortFiles, settings: CohortSettings) -> EndpointColumns | None:
    """None while the files and settings leave it open."""
    with suppress(InputError):
        return choose_endpoint(files.patients, settings, files.endpoints)
    return None


class OutcomeMapping(_Choices):
    def __init__(self, edit: Edit) -> None:
        super().__init__()
        self._edit = edit
        self._time = self._add("Time", "Time to the event, or to the last follow-up.", self._set_time)
        self._unit = self._add("Time unit", "What the times count.", lambda unit: edit(time_unit=unit))
        self._event = self._add("Status", "The column that says who had the event.", self._set_event)
        self._values = self._add(
            "Event is", "Every other value counts as censored.", lambda values: edit(event_values=values)
        )
        self._patient = self._add("Patient", "The column of patient ids.", lambda name: edit(patient_id=name))
        self._last = self._add(
            "Last seen",
            "Only where patients without the event have their time in another column.",
            self._set_time,
        )
        self._missing = QLineEdit(placeholderText="Such as 999, -99")
        self._missing.setAccessibleName("Missing codes")
        self._missing.editingFinished.connect(self._set_missing)
        self._place(self._missing, "Missing codes", "The table's own codes for a missing value.")
        self._tissue = self._add(
            "Tissue", "The column that tells tumour from normal.", lambda name: edit(sample_type=name)
        )
        self._start = self._add("Start date", "Where the times are dates.", lambda name: edit(start=name))
        unanswered = {key: CohortSettings.model_fields[key].default for key in _ANSWERS}
        self._ask_again = button("Ask again", lambda: edit(**unanswered))
        self._place(self._ask_again, "Answers", "Forget what was answered about these files.")

    def show_settings(self, card: FileCard, settings: CohortSettings, files: CohortFiles | None) -> None:
        found = endpoint_columns(files, settings) if files else None
        times, event = (found.time, found.event) if found else (settings.time_columns, settings.event)
        table = files.patients.overview if files else None
        columns = _named([*(card.preview.columns if table is None else table.columns), *times, event])
        self._time.set_options({"Choose…": None} | columns, times[0] if times else None)
        self._last.set_options({"Same column": None} | columns, times[1] if len(times) > 1 else None)
        self._event.set_options({"Choose…": None} | columns, event)
        units = {unit.capitalize(): unit for unit in get_args(TimeUnit)}
        self._unit.set_options({"From the file": None} | units, settings.time_unit)
        guessed = f"Found: {files.patients.lookups[0][0]}" if files and not settings.patient_id else "Find it"
        ids = _named([*card.preview.columns, settings.patient_id])
        self._patient.set_options({guessed: None} | ids, settings.patient_id)
        self._values.set_options(_event_options(files, event, settings.event_values), settings.event_values)
        self._start.set_options({"None": None} | columns, found.start if found else settings.start)
        dated = table is not None and any(name in table and holds_dates(table[name]) for name in times)
        self._offer(self._start, dated or bool(settings.start))
        tissues = {"Find it": None, "All are tumours": ""} | _named([*columns, settings.sample_type])
        self._tissue.set_options(tissues, settings.sample_type)
        if not self._missing.isModified():
            self._missing.setText(", ".join(settings.missing))
        self._offer(self._ask_again, any(getattr(settings, key) not in (None, {}) for key in _ANSWERS))

    def _set_missing(self) -> None:
        if self._missing.isModified():
            self._missing.setModified(False)
            codes = self._missing.text().replace(";", ",").split(",")
            self._edit(missing=tuple(filter(None, map(str.strip, codes))))

    def _set_time(self, _: object) -> None:
        times = tuple(dict.fromkeys(filter(None, (self._time.value, self._last.value))))
        time = times[0] if len(times) == 1 else times
        self._edit(time=time, event=self._event.value, time_unit=None, endpoint=None, start=None)

    def _set_event(self, event: str | None) -> None:
        self._edit(event=event, event_values=(), endpoint=None)


def _named(names: Sequence[object]) -> dict[str, Any]:
    return {str(name): name for name in names if name}


def _event_options(files: CohortFiles | None, event: str | None, chosen: tuple[str, ...]) -> dict[str, Any]:
    automatic, levels = "Ask me" if chosen else "Choose…", []
    status = files.patients.overview.get(event) if files and event else None
    if status is not None and status.nunique() <= MAX_STATES:
        levels = list(level_counts(status))
        with suppress(InputError):
            automatic = "Found: " + (" or ".join(event_levels(status, (), "")) or "none")
    options = {automatic: (), **{level: (level,) for level in levels}}
    return options | ({" or ".join(chosen): chosen} if chosen else {})


class LayerMapping(_Choices):
    def __init__(self, edit: Edit, rename: Callable[[str], object]) -> None:
        super().__init__()
        self._edit = edit
        self._layer = ""
        self._settings: CohortSettings | None = None
        self._name = self._add("Measures", "Cohorts are compared on layers of the same kind.", rename)
        self._transform = self._add(
            "Transform", "Applied before the analysis.", lambda value: self._set("transforms", value)
        )
        self._detected = self._add(
            "Keep genes",
            "Genes that are zero in nearly every patient say little, and are left out.",
            lambda value: self._set("min_detected", value),
        )

    def show_settings(
        self, card: FileCard, settings: CohortSettings | None, files: CohortFiles | None, known: Sequence[str]
    ) -> None:
        self._layer, self._settings = card.layer, settings
        names = dict.fromkeys([*_LAYER_TITLES, *known, card.layer])
        self._name.set_options({_LAYER_TITLES.get(name, name): name for name in names}, card.layer)
        for choice in (self._transform, self._detected):
            self._offer(choice, settings is not None)
        if settings is None:
            return
        source = files.layers.get(card.layer) if files else None
        transforms = {name[0].upper() + name[1:]: name for name in get_args(Transform)}
        automatic = f"Found: {source.scale.transform}" if source else "From the values"
        self._transform.set_options({automatic: None} | transforms, settings.transforms.get(card.layer))
        chosen = settings.min_detected.get(card.layer)
        shares = {_share_text(share): share for share in sorted({*_DETECTED_SHARES, chosen or 0.0})}
        usual = f"Usual: {_share_text(source.layer.min_detected).lower()}" if source else "As is usual"
        self._detected.set_options({usual: None} | shares, chosen)

    def _set(self, key: str, value: object) -> None:
        by_layer = getattr(self._settings, key) | {self._layer: value}
        self._edit(**{key: {layer: each for layer, each in by_layer.items() if each is not None}})


def _share_text(share: float) -> str:
    return f"Seen in {share:.0%}" if share else "All"
