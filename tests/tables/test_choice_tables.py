"""Tables of choices as people have them give the questions of the plain table."""

import numpy as np
import pandas as pd
import pytest

from pivotfit import InputError
from pivotfit.tables.options import ReadOptions
from pivotfit.tables.panel import read_panel

pytestmark = pytest.mark.filterwarnings("error")

MODES, CODES = ["car", "bus", "rail"], {1: "car", 2: "bus", 3: "rail"}
RNG = np.random.default_rng(0)
COST, TIME = RNG.integers(5, 60, (2, 24, 3))
CHOSEN = np.arange(24) % 3
OFFERED = (np.arange(3) != (CHOSEN[:, None] + 1) % 3) | (RNG.random((24, 1)) < 0.5)
LONG = pd.DataFrame(
    {
        "question": np.repeat(np.arange(24), 3),
        "option": MODES * 24,
        "cost": COST.ravel(),
        "time": TIME.ravel(),
        "choice": np.eye(3, dtype=int)[CHOSEN].ravel(),
    }
)


def wide(name="{metric}_{mode}", **metrics):
    metrics = {"cost": COST, "time": TIME} | metrics
    columns = {
        name.format(metric=m, mode=mode): own[:, k] for m, own in metrics.items() for k, mode in enumerate(MODES)
    }
    return pd.DataFrame(columns).assign(choice=np.array(MODES)[CHOSEN])


def questions(table, **options):
    """The metrics, and each pair's winner and loser in the user's values."""
    items, answers = read_panel(table, None, ReadOptions(**options))
    rows = list(zip(*map(items.cells, items.names), strict=True))
    return items.names, sorted((rows[a], rows[b]) for a, b in zip(answers.left, answers.right, strict=True))


@pytest.mark.parametrize(
    ("table", "options"),
    [
        (LONG.assign(avail=OFFERED.ravel() * 1), {}),
        (LONG.assign(Available=OFFERED.ravel(), cost=LONG.cost.where(OFFERED.ravel())), {}),
        (LONG.assign(unavailable=np.where(OFFERED.ravel(), "no", "yes")), {}),
        (LONG.assign(av=OFFERED.ravel(), choice=np.where(OFFERED.ravel(), LONG.choice.astype(str), "NA")), {}),
        (LONG.assign(in_set=OFFERED.ravel()), {"roles": {"available": "in_set"}}),
        (wide(av=OFFERED * 1), {}),
        (wide("{mode}_{metric}", AV=OFFERED * 1), {}),
        (wide(runs=OFFERED), {"roles": {"available": "runs"}}),
        (wide(av=OFFERED * 1).assign(choice=CHOSEN + 1), {"codes": CODES}),
    ],
)
def test_an_option_that_was_not_on_offer_leaves_its_question(table, options):
    assert questions(table, **options) == questions(LONG[OFFERED.ravel()])


def test_an_option_with_no_availability_is_always_on_offer():
    expected = questions(LONG[OFFERED.ravel() | (LONG.option == "car")])
    assert questions(wide(av=OFFERED * 1).drop(columns="av_car")) == expected


def test_a_chosen_option_must_have_been_on_offer():
    table = LONG.assign(available=LONG.index > 0)
    with pytest.raises(InputError, match='row 0, column "available": this option was chosen, but was not on offer'):
        questions(table)
    assert "available" in questions(table, columns=["cost", "time", "available"])[0]
    assert "available" in questions(LONG.assign(available=LONG.cost > 30))[0]


def test_codes_need_their_meaning():
    coded = wide().assign(choice=CHOSEN + 1)
    with pytest.raises(InputError, match=r"codes=\{'1': 'car', '2': 'bus', '3': 'rail'\}"):
        questions(coded)
    for table in coded, LONG.assign(option=[1.0, 2.0, 3.0] * 24), LONG.assign(choice=np.repeat(CHOSEN + 1, 3)):
        assert questions(table, codes=CODES) == questions(LONG)


def test_numbered_options_have_constants_if_asked():
    table = LONG.assign(option=[1, 2, 3] * 24).rename(columns={"option": "mode"})
    assert questions(table, roles={"option": "mode"})[0] == ("cost", "time")
    assert questions(table, roles={"option": "mode"}, levels={"mode": "unordered"})[0] == ("cost", "time", "option")


@pytest.mark.parametrize("name", ["option", "alt", "mode", "label", "id"])
@pytest.mark.parametrize("columns", [(), ("cost", "time")])
def test_the_name_of_the_option_column_changes_nothing(name, columns):
    found = questions(LONG.rename(columns={"option": name}), roles={"option": name}, columns=columns)
    assert found == questions(wide())
    assert found[0] == ("cost", "time", "option")


@pytest.mark.parametrize("name", ["label", "name", "option"])
def test_the_name_of_a_metric_changes_nothing(name):
    table = LONG.rename(columns={"option": "mode"}).assign(seal=np.where(LONG.cost > 30, "organic", "plain"))
    plain, renamed = (questions(own, roles={"option": "mode"}) for own in (table, table.rename(columns={"seal": name})))
    assert plain[1] == renamed[1]


@pytest.mark.parametrize("who", ["respID", "resp.id", "household"])
def test_ids_are_roles_and_never_metrics(who):
    ids = {who: LONG.question // 4, "qID": LONG.question % 4, "altID": [1, 2, 3] * 24, "profileID": LONG.cost % 7}
    table = LONG.drop(columns=["question", "option"]).assign(**ids, card_no=LONG.time % 5)
    assert questions(table) == questions(LONG.drop(columns="option"))
    assert len(read_panel(table, None)[1].experts) == 6


def test_votes_need_no_option_column():
    table = {"question": [1, 1, 2, 2], "price": [10, 14, 12, 11], "votes": [2, 1, 0, 1]}
    assert questions(table)[1] == [((10,), (14,)), ((10,), (14,)), ((11,), (12,)), ((14,), (10,))]


def test_a_trait_is_kept_when_it_is_named():
    for table in LONG.assign(income=LONG.question % 5), wide().assign(income=np.arange(24) % 5):
        items, _ = read_panel(table, None, ReadOptions(traits=["income", "option"]))
        assert (items.traits, items.cells("income")) == (("income",), (LONG.question % 5).tolist())
