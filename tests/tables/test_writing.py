import csv
import io
import os
import re
import zipfile

import polars as pl
import pytest

from pivotfit.files import write_text
from pivotfit.tables.panel import read_comparisons, read_items
from pivotfit.tables.writing import csv_text, write_table


def test_text_cannot_become_a_formula():
    text = csv_text({"=name": ["=1+1", "@x", "-a", " +b", "-5", "a=b"], "score": [-1.5] * 6})
    names, scores = zip(*csv.reader(io.StringIO(text)), strict=True)
    assert names == ("'=name", "'=1+1", "'@x", "'-a", "' +b", "-5", "a=b")
    assert set(scores[1:]) == {"-1.5"}


def test_guarded_ids_still_find_their_items(tmp_path):
    write_table(path := tmp_path / "answers.tsv", {"winner": ["=a"], "loser": ["-é"]})
    answers = read_comparisons(path, read_items({"id": ["-é", "=a"], "x": [1, 2]}))
    assert (answers.left.tolist(), answers.right.tolist()) == ([1], [0])


def test_parquet_holds_text_as_it_is(tmp_path):
    write_table(path := tmp_path / "a.parquet", {"id": ["=a"]})
    assert pl.read_parquet(path)["id"].to_list() == ["=a"]


def test_a_failed_write_leaves_the_old_file(tmp_path, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    write_text(path := tmp_path / "a.txt", "old")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match=r"a\.txt"):
        write_text(path, "new")
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_a_rewrite_keeps_links_and_permissions(tmp_path):
    (path := tmp_path / "a.txt").touch(mode=0o600)
    (link := tmp_path / "link.txt").symlink_to(path)
    write_text(link, "new")
    assert (path.read_text(), path.stat().st_mode & 0o777, link.is_symlink()) == ("new", 0o600, True)


def test_control_and_direction_characters_are_spelt_out():
    assert csv_text({"a\x1b": ["x\u202ey", "two\nlines", None]}) == 'a\\x1b\nx\\u202ey\n"two\nlines"\n\n'


def test_a_workbook_has_its_sheets_and_keeps_text_as_text(tmp_path):
    items = {"id": ["=1+1", "007", "{=A1}", "http://a", "<r>a&b</r>"], "x": [1.5, 2, -3, 4, 5]}
    write_table(path := tmp_path / "a.xlsx", {}, {"Other": {"y": [float("nan"), float("inf"), None]}, "Items": items})
    back = read_items(path)
    assert (back.ids.tolist(), back.cells("x")) == (items["id"], items["x"])
    with zipfile.ZipFile(path) as book:
        assert not re.search(b"<f|<hyperlink", book.read("xl/worksheets/sheet2.xml"))
