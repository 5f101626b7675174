import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

import pivotfit as pf
from pivotfit.survey.opening import SurveyOptions, open_survey
from pivotfit.survey.store import ConflictError, SupersededError
from pivotfit.tables.panel import read_items
from pivotfit.tables.survey.content import find_pictures
from pivotfit.tables.survey.export import read_survey

SAMPLE = Path(__file__).parents[1] / "samples" / "survey-v1.db"
ITEMS = {"id": ["007", "b", "c"], "label": ["A", "B", "C"], "cost": [0.1 + 0.2, 2, 3], "quality": [5, 4, 6]}


def restart(path, items=ITEMS, **settings):
    return open_survey(path, read_items(items), SurveyOptions(**settings))


@pytest.fixture
def database(tmp_path):
    """One answer, on 007 and b; one skip; one open question."""
    with restart(tmp_path / "survey.db", experts=["e1"], minimize=["Cost"], target=7) as store:
        for left, right in [("007", "b"), ("c", "b"), ("007", "c")]:
            store.ask("e1", left, right)
            if (number := store.history("e1").current.number) < 3:
                store.reply("e1", number, 2 if number == 1 else None)
    return store.path


def test_the_file_is_private_and_remembers_the_settings(database):
    assert database.stat().st_mode & 0o077 == 0
    with restart(database, experts=["E1 ", "e2"]) as store:
        assert (list(store.tokens), store.target, store.content.minimize) == (["e1", "e2"], 7, ("cost",))
        assert store.history("e1").current.number == 3
    assert read_survey(database).comparisons.drop("answered_at").rows() == [("e1", "007", "b", 2)]


@pytest.mark.parametrize(
    ("items", "settings", "difference"),
    [
        (ITEMS | {"cost": [0.3, 2.5, 3]}, {}, ': "cost" of the item "b" was 2 and is now 2.5. Put'),
        (ITEMS | {"id": ["7", "b", "c"]}, {}, 'the item "007" is gone'),
        (ITEMS | {"speed": [1, 2, 3]}, {}, 'the metric "speed" is new'),
        ({name: ITEMS[name] for name in ("id", "quality")}, {}, 'the metric "cost" is gone'),
        (ITEMS, {"minimize": ["cost", "quality"]}, 'higher was better for "quality"'),
        (ITEMS, {"scale": ("same", "better")}, "the grades were similar, better, far better"),
    ],
)
def test_a_change_of_meaning_is_refused_and_changes_nothing(database, items, settings, difference):
    before = database.read_bytes()
    with pytest.raises(pf.InputError, match=difference), restart(database, items, experts=["e2"], **settings):
        pass
    assert database.read_bytes() == before


def test_other_changes_are_taken(database):
    items = {"quality": [1, 4, 5], "id": ["d", "b", "007"], "cost": [9, 2, 0.3], "label": ["D", "Bee", "A"]}
    with pytest.warns(pf.PivotfitWarning, match="experts saw: b. "), restart(database, items):
        pass
    with restart(database, items) as store:
        assert [question.status for question in store.history("e1").questions] == ["answered"]
        with pytest.raises(ConflictError):
            store.reply("e1", 3, 1)  # from a page that still shows the item c
        store.ask("e1", "d", "b")
        assert store.history("e1").current.number == 4
    assert read_survey(database).items.row(0) == ("d", "D", 1, 9, "lower is better")


def test_an_earlier_server_stops_writing(database):
    with restart(database) as earlier, restart(database) as later:
        with pytest.raises(SupersededError):
            earlier.reply("e1", 3, 1)
        later.reply("e1", 3, -1)
        assert [answer.grade for answer in later.answers()] == [2, -1]


@pytest.mark.parametrize(
    ("items", "settings", "message"),
    [
        (ITEMS, {"experts": []}, "needs an expert"),
        (ITEMS, {"experts": ["Organiser"]}, "cannot be named"),
        (ITEMS, {"minimize": ["price"]}, 'no metric named "price"'),
        (ITEMS, {"scale": tuple("abcdefghijk")}, "more than 10 grades"),
        ({"id": ["a", "b"], "cost": [1, 1]}, {}, "nothing to ask"),
        ({"id": ["a", "b"]} | {f"m{k}": [0, 1] for k in range(201)}, {}, "more than 200 metrics"),
    ],
)
def test_a_refused_survey_leaves_no_file(tmp_path, items, settings, message):
    with (
        pytest.raises(pf.InputError, match=message),
        restart(tmp_path / "s.db", items, **{"experts": ["e"]} | settings),
    ):
        pass
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ("PRAGMA user_version = 4", "format 4.*Upgrade"),
        ("PRAGMA application_id = 0", "not the database of a pivotfit survey"),
        ("DROP TABLE questions", "no such table"),
        (None, "not a database"),
    ],
)
def test_other_files_are_refused_and_left_alone(database, change, message):
    if change:
        with closing(sqlite3.connect(database)) as connection:
            connection.execute(change)
    else:
        database.write_text("id,cost\n" * 100)
    before = database.read_bytes()
    with pytest.raises(pf.InputError, match=message):
        read_survey(database)
    with pytest.raises(pf.InputError, match=message), restart(database):
        pass
    assert database.read_bytes() == before


@pytest.mark.parametrize(
    ("picture", "message"),
    [
        ("https://example.org/a.png", "outside the folder"),
        ("../a.png", "outside the folder"),
        ("survey.db", "not one of"),
        ("a.png", "does not exist"),
    ],
)
def test_only_pictures_beside_the_items_are_served(tmp_path, picture, message):
    with pytest.raises(pf.InputError, match=f"row 1: the picture .* {message}"):
        find_pictures(read_items(ITEMS | {"picture": ["", picture, ""]}), tmp_path)


def test_the_sample_of_format_1_is_read_and_taken_up(tmp_path):
    sample = shutil.copyfile(SAMPLE, tmp_path / "survey.db")
    tables = read_survey(sample)
    assert (len(tables.items), len(tables.comparisons), tables.content.minimize) == (12, 59, ("cost",))
    objective = pf.learn_objective(tables.items, tables.comparisons)
    assert objective.weights == pytest.approx({"cost": 0.5, "quality": 0.3, "speed": 0.2}, abs=0.03)
    with restart(sample, tables.items) as store:
        store.reply("e1", store.history("e1").current.number, 1)
        assert len(store.answers()) == 60


def test_reading_loads_no_web_server():
    code = "import sys, pivotfit.tables.survey.export; print({'fastapi', 'uvicorn'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
