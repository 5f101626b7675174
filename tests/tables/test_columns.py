"""Words, yes or no, and gaps."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import polars as pl
import pytest

from pivotfit import InputError, PivotfitWarning
from pivotfit.tables.columns import Column
from pivotfit.tables.features import read_columns, read_features, read_like
from pivotfit.tables.options import ReadOptions
from pivotfit.tables.panel import read_items

pytestmark = pytest.mark.filterwarnings("error")

BIDS = {
    "id": ["a", "b", "c", "d"],
    "cost": ["$1,200.50", "$900", "$1,000", "$80"],
    "safety": ["High", "low", "high", "low"],
    "region": ["overseas", "local", "Local", "overseas"],
    "insured": ["Yes", "No", "yes", "No"],
}
LEVELS = ReadOptions(levels={"Safety": ["low", "medium", "high"]})
COLUMNS = (
    Column("cost"),
    Column("safety", "ordered", ("low", "medium", "high")),
    Column("region", "category", ("local", "overseas")),
    Column("insured", "yes_no", ("No", "Yes")),
)
VALUES = [[1200.5, 2, 1, 1], [900, 0, 0, 0], [1000, 2, 0, 1], [80, 0, 1, 0]]


@pytest.mark.parametrize(
    "form", [dict, pl.DataFrame, pd.DataFrame, lambda table: pd.DataFrame(table, dtype="category")]
)
def test_each_kind_of_column(form):
    items = read_items(form(BIDS), LEVELS)
    assert (items.columns, items.values.tolist()) == (COLUMNS, VALUES)
    assert (items.as_typed("cost"), items.cells("region")[2]) == (BIDS["cost"], "local")
    assert items.notes == (
        "Read as numbers: cost.",
        "Read as yes or no: insured.",
        "Read safety as levels, from the lowest: low, medium, high.",
        "Read region as a category, in no order: local, overseas.",
    )


def test_levels_may_be_numbers_or_words_for_a_gap():
    options = ReadOptions(levels={"stars": [3, 2, 1], "zone": "EU,NA"})
    items = read_items({"id": ["a", "b"], "stars": [1.0, 3.0], "zone": ["NA", "EU"]}, options)
    assert items.values.tolist() == [[2, 1], [0, 0]]


@pytest.mark.parametrize("levels", [["low"], ["low", "LOW"], {"low", "high"}, 3])
def test_unusable_levels(levels):
    with pytest.raises(InputError, match="levels takes a list"):
        read_items(BIDS, ReadOptions(levels={"safety": levels}))


def test_all_problems_come_in_one_run():
    table = {
        "id": ["a", "a", "c", "d"],
        "cost": ["1", "x", "3", "4"],
        "size": [1, None, None, 2],
        "safety": ["low", "lo", "low", "high"],
        "due": ["2024-01-05", "2024-01-05", "2024-02-01", "2024-02-01"],
        "mass": ["1 kg", "2 kg", "300 g", "4 kg"],
        "notes": ["fine", "late twice", "new", "ask"],
    }
    with pytest.raises(InputError) as error:
        read_items(table, LEVELS)
    for part in (
        "has 7 problems",
        '"a" is also the id',
        'row 1, column "cost": "x" is not a number',
        "See also row 2.",
        'unknown level "lo"',
        "dates or times",
        "numbers with a unit",
        "free text",
        "ignore=['size', 'due', 'mass', 'notes']",
    ):
        assert part in str(error.value)


def test_a_mistyped_level_is_pointed_out():
    with pytest.warns(PivotfitWarning, match='"locall" beside "local"'):
        read_items({"id": list("abcd"), "region": ["local", "local", "locall", "far"]})


def test_a_table_declares_its_costs_and_its_order():
    declared = {"direction of cost": ["lower is better"] * 4, "order of safety": [2, 1, 2, 1], "label": [7, 8, 9, 10]}
    items = read_items(BIDS | {"safety": ["high", "low"] * 2} | declared)
    assert (items.names, items.columns[1].levels) == (("cost", "safety", "region", "insured"), ("low", "high"))
    assert (items.costs_with("Insured"), items.labels) == (("cost", "insured"), ["7", "8", "9", "10"])
    with pytest.raises(InputError, match="in every row"):
        read_items(BIDS | {"direction of cost": ["lower is better", "higher is better"] * 2})


def test_plans_are_items():
    items = read_items([SimpleNamespace(metrics={"late": 3.0}), SimpleNamespace(metrics={"late": 1.0}, id="best")])
    assert (items.ids.tolist(), items.cells("late")) == (["plan1", "best"], [3, 1])


def test_a_table_is_read_against_a_models_columns():
    new = {"insured": [True, False], "region": ["LOCAL", "lunar"], "cost": [5, None], "safety": ["medium", "low"]}
    with pytest.raises(InputError, match=r'(?s)"cost": the value is missing.*unknown level "lunar"'):
        read_columns(new, COLUMNS)
    with pytest.warns(PivotfitWarning, match='no level "lunar"'):
        np.testing.assert_equal(read_columns(new, COLUMNS, lenient=True).values, [[5, 1, 0, 1], [np.nan, 0, 2, 0]])
    other_levels = [Column("region", "category", ("far", "overseas", "local"))]
    assert read_columns(read_items(BIDS), other_levels).values[:, 0].tolist() == [1, 2, 2, 1]


def test_features_keep_their_gaps_and_lose_the_rows_with_no_target():
    table = {"x": ["1", "NA", "3", "4", "?"], "sex": ["f", "m", None, "f", "m"], "y": ["a", "b", "a", None, "NA"]}
    with pytest.warns(PivotfitWarning, match="40% of the rows have no"):
        data = read_features(table | {"sex": ["f", "f", None, "m", "m"]})
    np.testing.assert_equal(data.values, [[1, 0], [np.nan, 0], [3, np.nan]])
    assert (data.target.tolist(), data.without_target) == (["a", "b", "a"], 2)
    assert data.notes[-1] == 'Left out the rows with no "y", 2 in all: 3, 4.'
    assert read_like({"y": ["b"], "sex": ["M"], "x": [2]}, data).values.tolist() == [[2, 1]]


def test_a_declared_order_takes_two_spellings_of_one_level():
    table = {"id": list("abc"), "safety": ["high", "Low", "low"], "order of safety": [2, 1, 1]}
    assert read_items(table).columns[0].levels == ("Low", "high")
