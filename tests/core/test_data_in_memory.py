"""DataFrames and AnnData in place of files."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from anndata import AnnData
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.sparse import csc_matrix, csr_matrix

from prognet.cohort.loading import load_cohorts
from prognet.cohort.new_patients import load_layers
from prognet.cohort.questions import AmbiguousInputError
from prognet.errors import InputError
from prognet.settings.cohort import CohortSettings
from tests.core.cohort_files import GENES, Files


@pytest.fixture
def files(tmp_path, monkeypatch):
    """In a folder where the names that stand for frames are those of folders too."""
    monkeypatch.chdir(tmp_path)
    for name in ("clinical", "mrna"):
        Path(name).mkdir()
    return Files(tmp_path)


def clinical_of(files):
    return pd.DataFrame(files.columns)


def matrix_of(files):
    return pd.DataFrame(files.values, files.samples, files.genes)


def load(clinical, mrna, probes=None, **keys):
    chosen = CohortSettings(
        clinical="clinical", layers={"mrna": "mrna"}, probes={} if probes is None else {"mrna": "p"}, **keys
    )
    return load_cohorts([chosen], given={Path("clinical"): clinical, Path("mrna"): mrna, Path("p"): probes})[
        0
    ]


def assert_same(ours, theirs):
    for part in ("patients", "endpoint", "patient_flow", "gene_flow", "notes"):
        assert getattr(ours, part) == getattr(theirs, part)
    np.testing.assert_array_equal(ours.outcome.time, theirs.outcome.time)
    np.testing.assert_array_equal(ours.outcome.event, theirs.outcome.event)
    pd.testing.assert_frame_equal(ours.clinical, theirs.clinical, check_exact=True)
    np.testing.assert_equal(vars(ours.layers["mrna"]), vars(theirs.layers["mrna"]))


def typed_clinical(files, rng, status):
    size = files.size

    def with_gaps(values, dtype):
        return pd.Series(values, dtype=dtype).mask(rng.random(size) < 0.2)

    frame = clinical_of(files).assign(
        os_months=rng.uniform(1, 120, size),
        os_event=pd.Series(files.event).astype(status),
        age=with_gaps([999, *files.columns["age"][1:]], "Int64"),
        size=with_gaps(rng.uniform(0, 9, size).round(1), "float32"),
        marker=with_gaps([np.inf, *rng.normal(size=size - 1)], "Float64"),
        grade=with_gaps(rng.integers(1, 4, size), "category"),
        er=with_gaps(rng.choice([" pos", "Positive", "Negative", "NA"], size), "string"),
        treated=with_gaps(rng.random(size) < 0.5, "boolean"),
        seen=with_gaps(pd.Timestamp("2020-01-31") + pd.to_timedelta(rng.integers(0, 5, size), "D"), None),
        nothing=np.nan,
    )
    return pd.concat([frame, frame[["age"]], frame["size"].rename("site")], axis=1)


@settings(max_examples=15)
@given(
    seed=st.integers(0, 999),
    numbered=st.booleans(),
    status=st.sampled_from(["bool", "boolean", "int64", "Int8", "float64", "category"]),
    values=st.sampled_from(["float64", "float32", "Float64", "object"]),
    layouts=st.tuples(*[st.sampled_from(["index", "unnamed index", "column", "turned"])] * 2),
)
def test_a_frame_gives_the_cohort_of_its_file(seed, numbered, status, values, layouts):
    rng = np.random.default_rng(seed)
    with tempfile.TemporaryDirectory() as folder:
        files = Files(Path(folder), seed, 20)
        if numbered:
            files.samples = files.columns["patient"] = (rng.permutation(20) + 101).tolist()
        files.genes[3] = files.genes[2]
        files.values[rng.random(files.values.shape) < 0.05] = np.nan
        files.values[0, 0] = -np.inf
        frames = {
            "clinical": typed_clinical(files, rng, status).set_index("patient"),
            "mrna": matrix_of(files).astype(values).rename_axis("patient").iloc[rng.permutation(20)[1:]],
        }
        for (name, frame), layout in zip(frames.items(), layouts, strict=True):
            if layout == "turned":
                frame = frame.T
            frame = frame.reset_index() if layout == "column" else frame
            frames[name] = frame.rename_axis(None) if layout == "unnamed index" else frame
            frames[name].to_csv(files.folder / name, sep="\t", index=layout != "column")
        copies = {name: frame.copy() for name, frame in frames.items()}
        cohort = load(**frames)
        assert len(cohort.patients) == 19
        assert_same(cohort, files.load(clinical=files.folder / "clinical", matrix=files.folder / "mrna"))
    for name, frame in frames.items():
        pd.testing.assert_frame_equal(frame, copies[name])


def test_times_may_be_datetimes(files):
    start, days = pd.Timestamp("2011-02-03 14:30"), np.arange(1, 13) * 70
    files.set_outcome(surgery=start, last_seen=start + pd.to_timedelta(days, "D"), dead=files.event)
    files.months = days / 30.4375
    files.assert_clean(load(clinical_of(files), matrix_of(files), time="last_seen", event="dead"))


@pytest.mark.parametrize("column", ["patient", "nr"])
def test_row_numbers_are_not_matched_where_a_column_names_the_patients(files, column):
    files.patients = [str(number) for number in range(12)]
    clinical = clinical_of(files).assign(patient=range(12))[::-1].reset_index(drop=True)
    matrix = pd.DataFrame(files.values, columns=GENES).rename_axis(column)[::-1].reset_index()
    cohort = load(clinical, matrix)
    files.assert_clean(cohort)
    assert list(cohort.clinical) == list(clinical)[1:]


@pytest.mark.parametrize("stored", [np.array, csr_matrix, csc_matrix])
@pytest.mark.parametrize("ids_in_index", [True, False])
def test_anndata_is_both_table_and_layer(files, stored, ids_in_index):
    obs = clinical_of(files).set_index("patient") if ids_in_index else clinical_of(files).rename(index=str)
    data = AnnData(stored(files.values.astype(np.float32)), obs, pd.DataFrame(index=GENES))
    files.assert_clean(load(data, data))
    files.assert_clean(load(clinical_of(files), data))
    chosen = CohortSettings(clinical="mrna", layers={"mrna": "mrna"})
    assert load_cohorts([chosen], given={Path("mrna"): data[:9]})[0].patients == tuple(files.patients[:9])


def test_codes_are_blanked_in_a_copy(files):
    files.values[0, :2] = -999, np.inf
    matrix = matrix_of(files).astype(np.float32)
    assert np.isnan(load(clinical_of(files), matrix).layers["mrna"].values[0, :2]).all()
    assert matrix.iloc[0, :2].tolist() == [-999, np.inf]


def test_numbers_are_not_read_by_the_decimal_mark_of_text(files):
    clinical = clinical_of(files).assign(
        dose=[1.234, 2.345] * 6, **{name: [f"{n},5" for n in range(12)] for name in "abc"}
    )
    cohort = load(clinical, matrix_of(files))
    assert cohort.clinical.loc["P01", ["dose", "a"]].tolist() == [1.234, 0.5]


def test_the_hash_is_of_the_content(files):
    clinical, matrix = clinical_of(files), matrix_of(files)
    first = load(clinical, matrix).input_hashes
    assert load(clinical.copy(), pd.DataFrame(matrix.to_dict())).input_hashes == first
    changed = matrix.copy()
    changed.iloc[5, 5] += 1e-3
    for other in (changed, matrix.rename(columns={"MYC": "MYCN"}), matrix.set_axis(matrix.index[::-1])):
        hashes = load(clinical, other).input_hashes
        assert (hashes["clinical"] == first["clinical"], hashes["mrna"] == first["mrna"]) == (True, False)
    assert load(clinical.assign(site="Graz"), matrix).input_hashes["clinical"] != first["clinical"]


def test_long_tables_and_probe_tables_may_be_frames(files):
    long = matrix_of(files).rename_axis("sample").reset_index().melt("sample", var_name="gene")
    files.assert_clean(load(clinical_of(files), long))
    files.genes = [f"{number}_at" for number in range(100, 124)]
    probes = pd.DataFrame({"probe": files.genes, "symbol": GENES})
    assert load(clinical_of(files), matrix_of(files), probes).layers["mrna"].genes == tuple(GENES)


def test_mutations_in_a_frame_take_nothing_from_the_working_folder(files):
    files.write("cases_sequenced.txt", [["case_list_ids: P01", *files.patients[1:]]])
    maf = pd.DataFrame({"gene": "TP53", "sample": files.patients[:7], "effect": "Missense_Mutation"})
    assert load(clinical_of(files), maf).patients == tuple(files.patients[:7])


def test_frames_pass_the_checks_of_files(files):
    clinical, matrix = clinical_of(files), matrix_of(files)
    with pytest.raises(AmbiguousInputError, match="Which of them mean an event"):
        load(clinical.assign(os_event=files.coded(1, 2)), matrix)
    for wrong, cause in [
        (matrix.assign(MYC=[1, "about 2"] + [3] * 10), 'line 3, column "MYC": "about 2" is not a number'),
        (matrix.rename(index=lambda name: f"Q{name}"), "no patient in common"),
        (matrix[:0], "rows of values"),
        (pd.concat({"a": matrix}, axis=1), "one row of column names"),
        (files.values, "ndarray. Give a DataFrame"),
        (AnnData(obs=clinical.set_index("patient")), "no matrix X"),
    ]:
        with pytest.raises(InputError, match=f"mrna.*{cause}"):
            load(clinical, wrong)


@pytest.mark.parametrize("form", [pd.DataFrame, np.transpose, pd.DataFrame.reset_index, AnnData])
@pytest.mark.parametrize("count", [1, 12])
def test_new_patients_may_be_frames(files, form, count):
    patients, layers, _ = load_layers(
        {"mrna": Path("mrna")},
        known_features={"mrna": GENES},
        given={Path("mrna"): form(matrix_of(files)[:count])},
    )
    assert patients == tuple(files.patients[:count])
    np.testing.assert_array_equal(layers["mrna"].values, files.values[:count].astype(np.float32))


@pytest.mark.parametrize("dtype", [int, object, str])
def test_a_gene_is_not_taken_for_a_column_of_ids(files, dtype):
    counts = pd.DataFrame(np.arange(36).reshape(12, 3), range(101, 113), ["AKT1", "BID", "MYC"])
    cohort = load(clinical_of(files).assign(patient=counts.index), counts.astype(dtype))
    assert (len(cohort.patients), cohort.layers["mrna"].genes) == (12, ("AKT1", "BID", "MYC"))
