import json
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from prognet.arrays import FloatArray
from prognet.project.codec import decode, encode, link
from prognet.project.parquet import read_table, table_bytes
from prognet.settings.cohort import CohortSettings


@dataclass(frozen=True)
class Leaf:
    value: float
    count: int = 7


@dataclass(frozen=True)
class Twin:
    value: float


@dataclass(frozen=True)
class Branch:
    either: Leaf | Twin | float | None = None
    leaves: dict[str, tuple[Leaf | None, ...]] = field(default_factory=dict)
    pair: tuple[str, Leaf] = ("", Leaf(0))
    edges: tuple[tuple[str, str], ...] = ()
    role: Literal["a", "b"] = "a"
    settings: CohortSettings | None = None
    matrices: tuple[FloatArray, ...] = ()


def edited(value, change):
    encoded = encode(value)
    records = [json.loads(record) for record in encoded.records]
    change(records)
    return link(replace(encoded, records=[json.dumps(record) for record in records]))


leaves = st.builds(Leaf, st.floats(allow_nan=False), st.integers())


@given(
    st.builds(
        Branch,
        either=leaves | st.builds(Twin, st.floats(allow_nan=False)) | st.floats(allow_nan=False) | st.none(),
        leaves=st.dictionaries(st.text() | st.just("record"), st.tuples(leaves, st.none())),
        pair=st.tuples(st.text(), leaves),
        edges=st.lists(st.tuples(st.text(), st.text())).map(tuple),
    )
)
def test_values_come_back_equal_and_of_the_same_types(branch):
    assert repr(decode(link(encode(branch)), Branch).either) == repr(branch.either)
    assert decode(link(encode(branch)), Branch) == branch


def test_numpy_scalars_nan_and_settings():
    settings = CohortSettings(clinical="a b/é.tsv", layers={"mrna": Path("x.tsv")}, time=("a", "b"))
    branch = Branch(Leaf(np.float32("nan"), np.int64(3)), settings=settings)
    back = decode(link(encode(branch)), Branch)
    assert np.isnan(back.either.value)
    assert back.either.count == 3
    assert back.settings == settings


def test_shared_objects_and_equal_matrices_are_stored_once():
    leaf, matrix = Leaf(1.0), np.full((600, 600), np.nan)
    different = matrix.copy()
    different[-1, -1] = 0
    encoded = encode(Branch(leaf, pair=("", leaf), matrices=(matrix, matrix.copy(), different)))
    back = decode(link(encoded), Branch)
    assert back.either is back.pair[1]
    assert len(encoded.arrays) == 2
    assert back.matrices[2][-1, -1] == 0


def test_a_field_that_an_older_file_lacks_takes_its_default():
    older = edited(Leaf(1.0, 2), lambda records: records[0]["fields"].pop("count"))
    assert decode(older, Leaf) == Leaf(1.0, 7)


def test_the_file_cannot_choose_a_class():
    def rename(records):
        records[0]["type"] = "Branch"

    assert decode(edited(Leaf(1.0), rename), Leaf) == Leaf(1.0)
    with pytest.raises(LookupError):
        decode(edited(Branch(Leaf(1.0)), rename), Branch)


def test_a_value_against_its_hint_is_refused_by_name():
    with pytest.raises(ValueError, match=r"in Branch\.role"):
        decode(link(encode(Branch(role="c"))), Branch)
    with pytest.raises(TypeError, match="cannot hold a set"):
        encode(Branch(edges={("a", "b")}))


AWKWARD = pd.DataFrame(
    {
        "float": np.array([0.1, np.nan, np.inf], dtype=np.float32),
        "=1+1": ["<b>x</b>", "", "é"],
        "nullable": pd.array([1, None, 3], dtype="Int64"),
        "flag": [True, False, True],
        "stage": pd.Categorical(["II", None, "I"], ["III", "II", "I"], ordered=True),
        "grade": pd.Categorical([1, 3, 3]),
        "unknown": pd.Categorical([None] * 3, ["yes", "no"]),
        "mixed": [1.5, "NA", None],
        "genes": [("A", "B"), (), ("C",)],
        3: ["a", np.nan, "b"],
    },
    index=pd.Index(["007", "7", "7"], name="patient"),
)


@pytest.mark.parametrize(
    "table",
    [
        AWKWARD,
        AWKWARD.iloc[:0],
        AWKWARD[[]],
        AWKWARD[["flag", "flag"]].reset_index(drop=True).rename_axis(columns="kind"),
        AWKWARD.set_index(["stage", "=1+1"]),
        pd.DataFrame([[1, 2]], columns=pd.MultiIndex.from_tuples([("a", "x"), ("a", "y")])),
        pd.DataFrame(),
    ],
)
def test_tables_come_back_exactly(table):
    back = read_table(table_bytes(table))
    pd.testing.assert_frame_equal(back, table, check_exact=True, check_column_type=bool(table.shape[1]))
