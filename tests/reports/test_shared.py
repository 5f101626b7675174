import pytest
from hypothesis import given, strategies as st

from pivotfit.lp.pieces import between
from pivotfit.reports.shared import cells, figures

POSITIVE = st.floats(1e-9, 1e9)


@pytest.mark.parametrize(
    ("ends", "digits", "text"),
    [
        ((836406.2, 2364448.0), 6, "836,406 to 2,364,448"),
        ((12345.67, 99999.96), 6, "12,345.7 to 100,000"),
        ((1999, 2007), 3, "1999 to 2007"),
        ((2500.51, 2500.52), 4, "2501"),
    ],
)
def test_thousands_are_separated_alike_at_any_precision(ends, digits, text):
    assert cells.span(*ends, digits) == text


@given(POSITIVE, st.floats(1e-10, 10))
def test_a_rounded_value_stays_in_its_range(low, width):
    high = low * (1 + width)
    assert low < float(cells.exact(between(low, high))) < high
    start, end = (float(text.replace(",", "")) for text in cells.inward(low, high))
    assert low * (1 - 1e-13) <= start < end <= high * (1 + 1e-13)


def test_values_keep_few_digits_where_they_can():
    assert (between(0.123, 0.45), between(0, 10)) == (0.2, 5)
    assert cells.inward(0.12145949, float("inf")) == ("0.12146", "∞")
    assert cells.distinct([35.68123, 35.68127, 35.68127]) == ["35.6812", "35.6813", "35.6813"]
    assert cells.distinct([0.3, 0.1 + 0.2, 2007]) == ["0.3", "0.3", "2007"]


@given(st.lists(st.text("ab", max_size=60), unique=True), st.integers(10, 32))
def test_long_names_stay_distinct(endings, length):
    names = [f"supplier of the north-east region {ending} and its long standing partners" for ending in endings]
    assert len(set(figures.labels(names, length))) == len(names)


@pytest.mark.parametrize("look", [figures.line_look, figures.point_look])
def test_each_of_many_series_has_its_own_look(look):
    assert len({look(index)["color"] for index in range(12)}) == 12
    assert len({tuple(look(index).values()) for index in range(24)}) == 24
