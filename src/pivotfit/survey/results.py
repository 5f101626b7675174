"""What the answers so far say.

A fit and its tests take seconds, and in a thread they would hold the interpreter's lock against the experts. So each
gets a process of its own, which ends by itself even if the server is killed.
"""

import logging
import pickle
import subprocess
import sys
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

from threadpoolctl import threadpool_limits

import pivotfit as pf
from pivotfit.survey.embedding import fragment, without_options
from pivotfit.tables.survey.export import SurveyTables, read_survey

KEEP_ASKING = "Keep asking"

_PRECISE = 5.0  # points either way
_FOR_A_SOLVER = "solver"


@dataclass(frozen=True)
class Verdict:
    headline: str
    text: str
    settled: bool = False


@dataclass(frozen=True)
class Fit:
    answers: int | None  # that it rests on; None if the fit failed
    verdict: Verdict
    html: str = ""  # the report of the objective, or of the camps
    saved: str = ""  # the objective's file
    first: str = ""  # the id of the item that ranks first
    objective: "pf.Objective | None" = None  # only for a solver, since it holds all the items
    doubt: Verdict | None = None  # what keeps any plan from being called sure


def fit_apart(database: bytes, *, for_a_solver: bool) -> Fit:
    """A solver can make other plans than the items, so the fit for one does not rank them."""
    start = [sys.executable, "-P", "-c", f"from {__name__} import main; main()"]
    command = [*start, _FOR_A_SOLVER] if for_a_solver else start
    done = subprocess.run(command, input=database, capture_output=True, check=False, start_new_session=True)
    if done.returncode:
        logging.getLogger(__name__).error("The organiser's fit failed. %s", done.stderr.decode(errors="replace"))
        return Fit(None, Verdict("No weights yet", "The fit failed; the server's log says why. The answers are safe."))
    fit: Fit = pickle.loads(done.stdout)
    return fit


def main() -> None:
    with threadpool_limits(1):
        fit = fit_of(read_survey(sys.stdin.buffer.read()), for_a_solver=_FOR_A_SOLVER in sys.argv)
    pickle.dump(fit, sys.stdout.buffer)


def fit_of(survey: SurveyTables, *, for_a_solver: bool = False) -> Fit:
    """The report holds the warnings too."""
    count = len(survey.comparisons)
    if not survey.comparisons["grade"].ne(0).any():
        alike = "In every answer so far, neither side is better. " if count else ""
        return Fit(count, Verdict("No weights yet", f"{alike}They appear as soon as an expert prefers a side."))
    items, answers = survey.panel()
    items = replace(items, made_up=items.made_up or for_a_solver)
    gains = [column.name for column in items.columns if column.name not in items.costs] if for_a_solver else []
    try:
        objective = pf.learn_objective(items, answers, method="likelihood", maximize=gains)
        trust = objective.trust()
    except pf.PivotfitError as error:
        return Fit(count, Verdict("No weights yet", without_options(error)))
    report, verdict = pf.report(objective), _on_points(trust) if items.made_up else _on_ranking(trust)
    doubt = None if trust.enough_answers else Verdict(KEEP_ASKING, "There are still too few answers to be sure.")
    if trust.camps_likely:
        doubt = Verdict("The experts may want different things", "One objective is a compromise between them.")
        with suppress(pf.PivotfitError):
            if len((camps := pf.learn_camps(items, answers, maximize=gains)).objectives) > 1:
                report = pf.report(camps)
                pooled = "The best plan" if for_a_solver else "The objective to download"
                text = f"Each camp has its own weights, shown below. {pooled} is a compromise between them."
                verdict = doubt = Verdict("The experts form camps", text)
    html = fragment(report.document, said=verdict.text)
    first = "" if items.made_up else str(objective.ranking[0][0])
    return Fit(count, verdict, html, _saved(objective), first, objective if for_a_solver else None, doubt)


def _on_ranking(trust: "pf.Trust") -> Verdict:
    headline = "The top of the ranking has settled" if trust.settled else KEEP_ASKING
    return Verdict(headline, without_options(trust.verdict.text), trust.settled)


def _on_points(trust: "pf.Trust") -> Verdict:
    reach = max(high - low for levels in trust.point_intervals.values() for low, high in levels.values()) / 2
    settled = trust.enough_answers and reach <= _PRECISE and not trust.undetermined and not trust.camps_likely
    text = f"The widest interval in the points table reaches {reach:.0f} points either way."
    return Verdict("The points have settled" if settled else KEEP_ASKING, text, settled)


def _saved(objective: "pf.Objective") -> str:
    with TemporaryDirectory() as folder:
        objective.save(path := Path(folder, "objective.json"))
        return path.read_text("utf-8")
