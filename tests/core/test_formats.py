"""One more format is one module."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from prognet.cohort.guessing.proposing import inspect_files, propose_settings
from prognet.cohort.loading import load_cohorts
from prognet.errors import InputError
from prognet.network.graph import load_network
from prognet.readers import formats
from prognet.readers.clinical import read_table
from prognet.readers.input_file import InputFile
from prognet.readers.probes import read_probe_genes
from prognet.runtime.registry import defined_in
from tests.core.cohort_files import GENES, Files
from tests.core.toys import toy_format
from tests.core.toys.toy_format import write_toy


@pytest.fixture
def with_toy(tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("formats")
    shutil.copy(Path(toy_format.__file__), folder)
    monkeypatch.setattr(formats, "__path__", [*formats.__path__, str(folder)])
    defined_in.cache_clear()
    yield
    defined_in.cache_clear()


@pytest.fixture
def files(tmp_path):
    return Files(tmp_path)


def frames(files):
    return pd.DataFrame(files.columns).set_index("patient"), pd.DataFrame(files.values, files.patients, GENES)


def test_a_binary_file_of_no_known_format_is_refused(files):
    (card,) = inspect_files([write_toy(files.folder / "a.toy", clinical=frames(files)[0])])
    assert (card.role, "not a text file" in card.problem) == ("unused", True)


@pytest.mark.usefixtures("with_toy")
def test_a_binary_format_gives_labels_dates_and_a_matrix(files):
    clinical, matrix = frames(files)
    days = np.arange(12) * 90 + 40
    start = pd.Timestamp("2010-03-04") + pd.to_timedelta(np.arange(12), "D")
    clinical = clinical.drop(columns=["os_months", "os_event"]).assign(
        diagnosis_date=start,
        last_follow_up_date=start + pd.to_timedelta(days, "D"),
        vital_status=pd.Categorical(files.coded("Alive", "Dead")),
    )
    write_toy(files.folder / "a.toy", clinical=clinical)
    write_toy(files.folder / "mrna.toy", matrix=matrix)
    cards = inspect_files([files.folder])
    assert [(card.role, card.has_survival) for card in cards] == [("clinical", True), ("layer", False)]
    assert all("toy format" in card.description for card in cards)
    assert cards[0].preview["diagnosis_date"][0] == "2010-03-04"
    (cohort,) = load_cohorts([propose_settings(cards)])
    files.months = days / 30.4375
    files.assert_clean(cohort)
    assert cohort.clinical["site"].tolist() == files.columns["site"]


@pytest.mark.usefixtures("with_toy")
def test_one_binary_file_may_hold_a_whole_cohort_inside_an_archive(files, tmp_path_factory):
    clinical, matrix = frames(files)
    write_toy(files.folder / "mrna.toy", clinical=clinical, matrix=matrix)
    archive = shutil.make_archive(tmp_path_factory.mktemp("packed") / "study", "zip", files.folder)
    cards = inspect_files([Path(archive)])
    assert [card.role for card in cards] == ["clinical and layer"]
    files.assert_clean(load_cohorts([propose_settings(cards)])[0])


@pytest.mark.parametrize(
    ("top", "name"),
    [
        (lambda header: [["#1.2"], [24, 12], header], "GCT"),
        (lambda header: [["Hybridization REF", *header[1:]], ["gene", *["RPKM"] * 12]], "Firehose"),
    ],
)
def test_a_card_names_the_format_and_its_container(files, top, name):
    header, *rows = files.matrix_rows()
    (card,) = inspect_files([files.write("a.xlsx", [*top(header), *rows])])
    assert card.description == f"Omics matrix of 12 samples (workbook, {name})"


def test_samples_named_like_string_proteins_are_no_network(files):
    files.samples = [f"{number}.CEL.gz" for number in range(1, 13)]
    header, *rows = files.matrix_rows()
    assert inspect_files([files.write("a.tsv", [header[1:], *rows])])[0].role == "layer"


@pytest.mark.parametrize("separator", ["\t", ","])
@pytest.mark.parametrize(("column", "closing"), [(2, None), (1, None), (2, 80), (1, 80)])
def test_an_unclosed_quotation_mark_cannot_swallow_patients(tmp_path, separator, column, closing):
    rows = [["patient", "site", "note"], *([f"P{number}", "left", "none"] for number in range(100))]
    rows[70][column] = '"big mass'
    if closing:
        rows[closing][column] = 'about 2"'
    (tmp_path / "clinical.txt").write_text("".join(separator.join(row) + "\n" for row in rows))
    with pytest.raises(InputError, match=r"line 71 .* quotation mark"):
        read_table(tmp_path / "clinical.txt")


def test_a_note_of_several_lines_is_one_cell(tmp_path):
    rows = [f"P{number},{number},left,none" for number in range(30)]
    rows[5] = 'P5,5,left,"first, a line\nthen, another\n\nand one more"'
    (tmp_path / "clinical.csv").write_text("\n".join(["patient,age,site,note", *rows]))
    assert len(read_table(tmp_path / "clinical.csv").rows) == 30


@pytest.mark.parametrize("header", ["symbol,probe", "symbol,probe,band", "symbol,spot", "name,probe"])
def test_a_probe_table_may_have_its_genes_first(tmp_path, header):
    rows = [header, *(f"{gene},p{number}" + ",1q" * ("band" in header) for number, gene in enumerate(GENES))]
    (tmp_path / "probes.csv").write_text("\n".join(rows))
    genes = read_probe_genes(InputFile(tmp_path / "probes.csv"))
    assert genes == {f"p{number}": (gene,) for number, gene in enumerate(GENES)}


def test_only_the_ending_sif_makes_a_file_sif(tmp_path):
    (tmp_path / "net.sift.txt").write_text("TP53\tMDM2\tBioGRID\nMDM2\tMDM4\tIntAct\n")
    assert set(load_network(tmp_path / "net.sift.txt").genes) == {"TP53", "MDM2", "MDM4"}
