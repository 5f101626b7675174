import pytest

from pivotfit import InputError, PivotfitWarning
from pivotfit.tables.features import read_columns, read_features, read_rows
from pivotfit.tables.options import ReadOptions


@pytest.fixture
def file(tmp_path):
    def file(text):
        (path := tmp_path / "data.csv").write_text(text)
        return path

    return file


@pytest.mark.parametrize(
    ("labels", "expected"), [("10 2", [10, 2]), ("007 NA", ["007", "NA"]), ("-1.0 1.0", ["-1.0", "1.0"])]
)
def test_labels_stay_as_written(file, labels, expected):
    data = read_features(file("id,Label,x\na,{},1\nb,{},2\n".format(*labels.split())))
    assert (data.names, data.ids.tolist(), data.target_name, data.target.tolist()) == (
        ("x",),
        ["a", "b"],
        "Label",
        expected,
    )


def test_two_spellings_are_one_class(file):
    with pytest.warns(PivotfitWarning, match='row 4: took "YES" to be the class "yes"'):
        assert read_features(file("x,kind\n1,yes\n2,no\n3,YES\n")).target.tolist() == ["yes", "no", "yes"]


def test_the_target_is_named_or_last_or_absent(file):
    path = file("a;b;c\n1;2;0,5\n3;4;1,234\n")
    assert read_features(path, kind="number").target.tolist() == [0.5, 1.234]
    assert read_features(path, target="A", kind="number").names == ("b", "c")
    assert read_features(path, ReadOptions(ignore=["c"]), kind="number").target_name == "b"
    assert read_features(path, kind="none").names == ("a", "b", "c")


def test_a_text_feature_is_never_dropped(file):
    with pytest.warns(PivotfitWarning, match="no word repeats.*ignore='colour'"):
        assert read_features(file("colour,x,label\nred,1,a\nblue,2,b\n")).names == ("colour", "x")


def test_a_models_columns_are_matched_by_name(file):
    path = file("Late Orders,notes,COST\n1,fine,2\n")
    assert read_columns(path, ["cost", "late_orders"]).values.tolist() == [[2, 1]]
    with pytest.raises(InputError, match='no column named "speed"'):
        read_columns(path, ["speed"])


def test_scores_line_up_with_a_frame():
    with pytest.raises(InputError, match='row 1, column "x": the value is missing'):
        read_columns({"x": [1.0, None, 2.0]}, ["x"])


def test_slips_in_labels_are_mended_or_named(file):
    assert read_features(file("x,label\n1,−1\n2,1\n"), ReadOptions()).target.tolist() == [-1, 1]
    rows = "x,label\n" + "1,no\n2,yes\n" * 10
    with pytest.warns(PivotfitWarning, match='row 22: took .* to be the class "no"'):
        assert read_features(file(rows + "3,\uff4e\uff4f\n"), ReadOptions()).target[-1] == "no"
    with pytest.warns(PivotfitWarning, match=r'row 22: no other row is "no\."'):
        read_features(file(rows + "3,no.\n"), ReadOptions())


def test_true_and_false_are_booleans_and_na_among_codes_is_a_class(file):
    assert read_rows(file("x,flag\n1,true\n2,FALSE\n")).target.tolist() == [True, False]
    rows = read_rows(path := file("x,region\n1,EU\n2,NA\n3,APAC\n"))
    assert rows.target.tolist() == read_rows(path, like=rows).target.tolist() == ["EU", "NA", "APAC"]


def test_ids_that_repeat_are_groups_and_no_feature():
    table = {"patient_id": [7 * (row % 30) for row in range(90)], "x": [row**2 for row in range(90)], "y": [0, 1] * 45}
    rows = read_rows(table)
    assert (rows.names, rows.group_name) == (("x",), "patient_id")
    assert rows.group_labels[rows.groups].tolist() == list(map(str, table["patient_id"]))
    assert (read_rows(table, group="none").groups, read_rows(table, columns=["patient_id"]).groups) == (None, None)


def test_a_time_orders_the_rows_that_have_a_target(file):
    with pytest.warns(PivotfitWarning, match="33% of the rows have no"):
        rows = read_rows(file("day,x,y\n13/01/1970,1,a\n01/02/1970,5,\n02/01/1970,3,b\n"), time="day")
    assert (rows.times.tolist(), rows.cells("day")) == ([12, 1], ["1970-01-13", "1970-01-02"])
    assert read_rows(file("day,x,y\n01/02/1970,1,a\n"), like=rows).times.tolist() == [31]
    with pytest.raises(InputError, match='row 3, column "step": the value is missing'):
        read_rows(file("step,x,y\n1,1,a\n,5,b\n"), time="step")
