import csv
import re
import warnings

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings, strategies as st

from pivotfit import InputError
from pivotfit.tables.features import read_features
from pivotfit.tables.grades import GradeParser
from pivotfit.tables.options import MAX_GRADE, ReadOptions
from pivotfit.tables.panel import read_comparisons, read_items

ids = st.lists(
    st.text("ab07NÉ,;\"' =\n", min_size=1, max_size=5).map(lambda text: f"i{text}x"),
    min_size=2,
    max_size=8,
    unique=True,
)
numbers = st.floats(-1e12, 1e12).map(lambda value: round(value, 3)) | st.floats(-1e100, 1e100)
scraps = st.sampled_from([*'\n\n\n,,,;\t" .-%', "id", "x", "a", "1", "234", "left", "right", "grade", "total", "é"])


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("properties") / "table.csv"


@given(ids=ids, data=st.data(), separator=st.sampled_from(",;\t"), mark=st.sampled_from(".,"), title=st.booleans())
def test_what_a_spreadsheet_writes_is_read_back(path, ids, data, separator, mark, title):
    values = [[data.draw(numbers), data.draw(numbers)] for _ in ids]
    rows = [[item, *(repr(value).replace(".", mark) for value in row)] for item, row in zip(ids, values, strict=True)]
    with path.open("w", newline="", encoding="utf-8-sig") as file:
        csv.writer(file, delimiter=separator).writerows([["Title"], []] * title + [["id", "x", "y"], *rows])
    items = read_items(path, ReadOptions(decimal=mark))
    assert (items.ids.tolist(), items.values.tolist()) == (ids, values)
    try:
        unaided = read_items(path).values.tolist()
    except InputError as error:
        unaided = values if "ambiguous" in str(error) else None
    assert unaided == values


@given(ids=ids, data=st.data())
def test_answers_point_at_the_items_that_they_name(ids, data):
    row = st.tuples(st.sampled_from(["e1", "e2", "x"]), st.sampled_from(ids), st.sampled_from(ids), st.integers(-3, 3))
    rows = data.draw(st.lists(row, min_size=1, max_size=20))
    items = read_items({"id": ids, "x": range(len(ids))})
    got = read_comparisons(pd.DataFrame(rows, columns=["expert", "left", "right", "grade"]), items)
    columns = np.array(got.experts)[got.expert], items.ids[got.left], items.ids[got.right], got.grade
    assert list(zip(*columns, strict=True)) == rows


@settings(max_examples=100)
@given(start=st.sampled_from(["", "id,x\n", "left,right,grade\n"]), text=st.lists(scraps, max_size=25).map("".join))
def test_any_text_is_read_or_refused_with_a_line_for_each_problem(path, start, text):
    path.write_text(start + text, encoding="utf-8")
    items = read_items({"id": ["a", "1"], "x": [0, 1]})
    for reader in (
        lambda: read_items(path).values,
        lambda: read_features(path).values,
        lambda: read_comparisons(path, items).grade,
    ):
        try:
            with warnings.catch_warnings(action="ignore"):
                sound = not np.isinf(reader()).any()
        except InputError as error:
            sound = "table.csv" in str(error) and not re.search("\n(?!- |To leave out)", str(error))
        assert sound


@given(cell=st.text() | st.text("+-−0123456789., e"), scale=st.none() | st.lists(st.text(max_size=4), max_size=4))
def test_any_grade_is_read_or_refused_in_one_line(cell, scale):
    try:
        sound = abs(GradeParser(scale).parse(cell)) <= MAX_GRADE
    except InputError as error:
        sound = "\n" not in str(error)
    assert sound
