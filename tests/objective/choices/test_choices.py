"""The logit's figures, against a conditional logit that is fitted here by its formula."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax

import pivotfit as pf
from pivotfit.objective.choices.prediction import predict_choices
from pivotfit.reports.subjects import choices
from pivotfit.tables.options import DEFAULTS
from pivotfit.tables.panel import read_panel

N, MODES, ROLES = 600, np.array(["bus", "car", "rail"]), {"expert": "person", "question": "trip", "option": "mode"}
NAMES = [
    *("cost", "time", "option: car over bus", "option: rail over bus"),
    *("income where option is car", "income where option is rail"),
]
RNG = np.random.default_rng(0)
COST, TIME, INCOME = RNG.uniform(5, 30, (N, 3)), RNG.uniform(10, 60, (N, 3)), RNG.uniform(1, 5, (N, 1))
OFFERED = np.c_[np.ones(N), RNG.random(N) < 0.7, np.ones(N)].astype(bool)
CONSTANTS = np.broadcast_to(np.eye(3)[:, 1:], (N, 3, 2))
DESIGN = np.dstack([COST, TIME, CONSTANTS, CONSTANTS * INCOME[:, :, None]])
CHOSEN = np.where(OFFERED, DESIGN @ [-0.1, -0.05, -0.5, 0.5, 0.5, 0] + RNG.gumbel(size=(N, 3)), -np.inf).argmax(axis=1)
COLUMNS = {"person": np.arange(N)[:, None] // 10, "trip": np.arange(N)[:, None] % 10, "mode": MODES, "cost": COST}
COLUMNS |= {"time": TIME, "income": INCOME, "available": OFFERED, "choice": np.eye(3, dtype=int)[CHOSEN]}
LONG = pd.DataFrame({name: np.broadcast_to(values, (N, 3)).ravel() for name, values in COLUMNS.items()})


def utilities(beta):
    return np.where(OFFERED, DESIGN @ beta, -np.inf)


def log_likelihood(beta):
    return log_softmax(utilities(beta), axis=1)[np.arange(N), CHOSEN].sum()


@pytest.fixture(scope="module")
def beta():
    return minimize(lambda beta: -log_likelihood(beta), np.zeros(6)).x


@pytest.fixture(scope="module")
def objective():
    return pf.learn_objective(LONG, roles=ROLES, minimize=["cost", "time"], interactions=[("income", "mode")])


def test_the_coefficients_and_their_errors(objective, beta):
    chances = softmax(utilities(beta), axis=1)
    centred = DESIGN - np.einsum("nj,njk->nk", chances, DESIGN)[:, None]
    covariance = np.linalg.inv(np.einsum("nj,njk,njl->kl", chances, centred, centred))
    scores = centred[np.arange(N), CHOSEN].reshape(60, 10, 6).sum(axis=1)
    robust = covariance @ scores.T @ scores @ covariance * 60 / 59
    assert list(objective.coefficients) == NAMES
    expected = np.column_stack([beta, np.diag(covariance) ** 0.5, np.diag(robust) ** 0.5])
    assert np.array(list(objective.coefficients.values())) == pytest.approx(expected, rel=0.01, abs=1e-3)


def test_the_log_likelihood_in_and_out_of_sample(objective, beta):
    assert objective.log_likelihood == pytest.approx(log_likelihood(beta), abs=0.01)
    assert objective.choices.null_log_likelihood == pytest.approx(log_likelihood(np.zeros(6)))
    assert (objective.choices.n_choices, objective.choices.n_parameters) == (N, 6)
    assert 1 < objective.log_likelihood - objective.held_out_log_likelihood < 20  # about the number of parameters


def test_chances_for_long_and_wide_tables_from_a_saved_model(objective, beta, tmp_path):
    objective.save(tmp_path / "modes.json")
    loaded, chances = pf.load(tmp_path / "modes.json"), softmax(utilities(beta), axis=1)
    assert (loaded.coefficients, loaded.log_likelihood) == (objective.coefficients, objective.log_likelihood)
    shuffled = LONG.drop(columns="choice").sample(frac=1, random_state=0)
    assert loaded.choice_probabilities(shuffled) == pytest.approx(chances.ravel()[shuffled.index], abs=1e-3)

    metrics = {"cost": COST, "time": TIME, "av": OFFERED}
    wide = {f"{name}_{mode}": own[:, k] for name, own in metrics.items() for k, mode in enumerate(MODES)}
    wide["income"] = INCOME[:, 0]
    assert loaded.choice_probabilities(wide) == pytest.approx(chances, abs=1e-3)
    for table in LONG, wide:
        assert loaded.market_shares(table) == pytest.approx(
            dict(zip(MODES, chances.mean(axis=0), strict=True)), abs=1e-3
        )
        assert sum(predict_choices(loaded, table, DEFAULTS).columns["most likely"]) == N


def test_a_list_of_options_is_one_market(objective, beta):
    market = {"mode": ["bus", "rail"], "cost": [10, 20], "time": [40, 20], "income": 2}
    rail = softmax([beta @ [10, 40, 0, 0, 0, 0], beta @ [20, 20, 0, 1, 0, 2]])[1]
    assert objective.market_shares(market)["rail"] == pytest.approx(rail, abs=1e-3)
    assert predict_choices(objective, market, DEFAULTS) is None


def test_questions_that_cannot_be_told_apart_are_refused(objective):
    for lost in ["person"], ["person", "trip"]:
        with pytest.raises(pf.InputError, match="comes twice in one question"):
            objective.choice_probabilities(LONG.drop(columns=lost))


def test_no_price_for_a_whole_category(objective):
    assert "option" not in objective.prices("cost")


def test_only_the_logit_gives_chances():
    table = {"price_A": [1, 4, 2, 6], "price_B": [3, 2, 5, 1], "choice": list("ABAB")}
    objective = pf.learn_objective(table, minimize="price")
    assert (objective.log_likelihood, objective.coefficients) == (None, {})
    with pytest.raises(pf.InputError, match="method='logit'"):
        objective.choice_probabilities(table)
    chances = pf.learn_objective(table, minimize="price", method="logit").choice_probabilities(table)
    assert chances.argmax(axis=1).tolist() == [0, 1, 0, 1]


def test_a_coefficient_that_the_answers_leave_open_has_no_error():
    table = LONG.assign(fare=2 * LONG.cost).drop(columns="income")
    with pytest.warns(pf.PivotfitWarning):
        found = pf.learn_objective(table, roles=ROLES, minimize=["cost", "fare"], maximize="time").coefficients
    assert [name for name, own in found.items() if own.standard_error is None] == ["cost", "time", "fare"]


def test_a_fit_that_only_knows_the_popular_option_is_said_to(objective):
    assert objective.trust().held_out_popular.is_beaten
    chosen = np.random.default_rng(1).choice(3, N, p=[0.2, 0.65, 0.15])
    table = LONG.drop(columns=["available", "income"]).assign(choice=np.eye(3, dtype=int)[chosen].ravel())
    blind = pf.learn_objective(table, roles=ROLES, minimize=["cost", "time"])
    assert blind.trust().held_out_popular == ("car", pytest.approx(np.mean(chosen == 1)), False)
    assert 'most popular when on offer, "car"' in str(blind.trust())
    shares = choices.data(blind)["market_shares"]["car"]
    assert shares == pytest.approx(
        {"chosen": np.mean(chosen == 1), "predicted": np.mean(chosen == 1), "scores_best": 1}, abs=1e-3
    )
    assert "scores best in 100.0%" in choices.sections(blind)[-1].blocks[-1].text


def test_each_camp_of_a_choice_study_has_its_own_logit():
    options = {"roles": ROLES, "minimize": ["cost", "time"], "interactions": [("income", "mode")]}
    camps = pf.learn_camps(LONG.assign(team=LONG.person % 2), by="team", **options)
    alone = pf.learn_objective(LONG[LONG.person % 2 == 1], **options)
    assert camps.objective("1").log_likelihood == pytest.approx(alone.log_likelihood)
    assert "income where option is car" in str(pf.report(camps))
    assert camps.compare().differences == {}


def commutes_where_cars_do_not_wait():
    """A wide table with a column of zeros, and the same choices as a long table with gaps in its place."""
    rng, modes = np.random.default_rng(0), ["car", "bus", "rail"]
    cost, wait = rng.uniform(1, 9, (150, 3)), rng.uniform(2, 20, (150, 3)) * [0, 1, 1]
    choice = np.argmax(-0.4 * cost - 0.1 * wait + rng.gumbel(size=cost.shape), axis=1)
    wide = {
        f"{name}_{mode}": own[:, k] for name, own in (("cost", cost), ("wait", wait)) for k, mode in enumerate(modes)
    }
    long = {"question": np.repeat(range(150), 3), "option": modes * 150, "cost": cost.ravel()}
    long |= {"wait": np.where(wait > 0, wait, np.nan).ravel(), "choice": np.eye(3)[choice].ravel()}
    return pl.DataFrame(wide | {"choice": np.array(modes)[choice]}), pl.DataFrame(long)


def test_a_metric_that_only_some_options_have_is_zero_for_the_others(tmp_path):
    whole, long = commutes_where_cars_do_not_wait()
    expected = pf.learn_objective(whole, minimize=["cost", "wait"])
    for table in whole.drop("wait_car"), whole.with_columns(wait_car=pl.lit("NA")), long:
        pf.learn_objective(table, minimize=["cost", "wait"]).save(tmp_path / "m.json")
        loaded = pf.load(tmp_path / "m.json")
        assert loaded.log_likelihood == pytest.approx(expected.log_likelihood)
        assert np.ravel(loaded.choice_probabilities(table)) == pytest.approx(
            np.ravel(expected.choice_probabilities(whole)), abs=1e-6
        )
    with pytest.raises(pf.InputError, match="wait"):  # the model knows that a bus does wait
        loaded.choice_probabilities(whole.drop("wait_car", "wait_bus"))


def test_a_metric_may_not_be_absent_without_constants_or_through_a_slip():
    whole, _ = commutes_where_cars_do_not_wait()
    with pytest.raises(pf.InputError, match='no "wait" for the option "car"'):
        pf.learn_objective(whole.drop("wait_car"), ignore="option")
    with pytest.raises(pf.InputError, match="for the option"):
        pf.learn_objective(whole.rename({"wait_car": "waitt_car"}))


def test_a_column_that_counts_options_or_rows_is_no_metric():
    _, long = commutes_where_cars_do_not_wait()
    counted = long.drop("option", "wait").with_columns(concept=np.tile([1, 2, 3], 150), index=np.arange(450), expert=1)
    assert [column.name for column in pf.learn_objective(counted, minimize="cost").columns] == ["cost"]


def test_no_metric_need_belong_to_every_option():
    whole = commutes_where_cars_do_not_wait()[0].with_columns(cost_bus=0.0)
    expected, shares = (
        pf.learn_objective(table, minimize=["cost", "wait"]).market_shares(table.head(5))
        for table in (whole, whole.drop("wait_car", "cost_bus"))
    )
    assert shares == pytest.approx(expected, abs=1e-6)


def test_no_option_drops_out_of_a_wide_table_unnoticed():
    whole, _ = commutes_where_cars_do_not_wait()
    costs = {"minimize": ["cost", "wait"], "interactions": ()}
    with pytest.raises(pf.InputError, match='no "wait" for the option "rail"'):
        pf.learn_objective(whole, **costs).market_shares(whole.drop("wait_rail"))
    seats = whole.with_columns(time_car=1, time_bus=2, time_rail=3).drop("wait_car").filter(pl.col("choice") != "car")
    assert len(read_panel(seats, None)[0].ids) == 3 * len(seats)


def test_an_option_with_no_metrics_has_only_its_constant():
    table = commutes_where_cars_do_not_wait()[0].drop("cost_car", "wait_car")
    with pytest.raises(pf.InputError, match='add the column "av_car"'):
        pf.learn_objective(table)
    table = table.with_columns(av_car=1)
    shares = pf.learn_objective(table, minimize=["cost", "wait"]).market_shares(table)
    assert shares["car"] == pytest.approx((table["choice"] == "car").mean(), abs=0.005)
