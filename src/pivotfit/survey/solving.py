"""A survey's plans: the first ones, and then the best under the answers so far, solved in the background.

The optimiser comes from the caller alone. Nothing of it is stored, and no request can name one or pass it anything
but an answer.
"""

import logging
import math
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from threading import Event, Thread

import pivotfit as pf
from pivotfit.objective.embedding.score import Score
from pivotfit.planning.optimiser import Optimiser
from pivotfit.planning.sensitivity import SMALL_LOSS
from pivotfit.reports.document import Finding, Section
from pivotfit.reports.shared.cells import percent
from pivotfit.survey.embedding import fragment, without_options
from pivotfit.survey.latest import Latest
from pivotfit.survey.results import KEEP_ASKING, Fit, Verdict, fit_apart
from pivotfit.survey.store import Store

_POLL, _RETRY, _PARTING = 0.2, 30.0, 5.0  # seconds

# A solver in pure Python keeps the interpreter for this long whenever a request lets go of it, which is hundreds of
# times for one question. Python's own 5 ms would add up to a delay.
_SWITCH_INTERVAL = 1e-4

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Advice:
    verdict: Verdict
    plan: pf.BestPlan | None = None
    expected_loss: float | None = None
    html: str = ""


_NO_ADVICE = Advice(Verdict("No best plan yet", "The solver is looking for it."))


class Solver:
    """Keeps `advice` up to date with the answers. `revision` is that of the answers that it rests on."""

    def __init__(self, store: Store, optimiser: Optimiser, time_limit: float | None) -> None:
        self.fits = Latest[Fit | None](lambda: fit_apart(store.copy(), for_a_solver=True), None)
        self.advice = _NO_ADVICE
        self.revision: int | None = None
        self.error: Exception | None = None
        self._store, self._optimiser, self._time_limit = store, optimiser, time_limit
        self._stopped = Event()

    @contextmanager
    def running(self) -> Iterator[None]:
        thread, usual_interval = Thread(target=self._work, daemon=True), sys.getswitchinterval()
        sys.setswitchinterval(_SWITCH_INTERVAL)
        thread.start()
        try:
            yield
        finally:
            sys.setswitchinterval(usual_interval)
            self._stopped.set()
            self._optimiser.stop()
            thread.join(_PARTING)  # Python cannot end a function that hangs
            if self.advice.plan and not thread.is_alive():
                self.advice.plan.solved.planner.stop.clear()  # the caller may still examine the plan

    def caught_up(self) -> pf.BestPlan | None:
        """Wait for the best plan under every answer so far."""
        wanted = self._store.revision
        while (self.revision is None or self.revision < wanted) and not self._stopped.wait(_POLL):
            pass
        if self.error:
            raise self.error
        return self.advice.plan

    def _work(self) -> None:
        retry_at = math.inf
        while not self._stopped.wait(_POLL):
            self.fits.refresh(self._store.revision)
            revision, fit = self.fits.revision, self.fits.value  # in this order, the fit is at least as new
            if fit and (revision != self.revision or time.monotonic() >= retry_at):
                try:
                    self._advise(fit)
                    self.error, retry_at = None, math.inf
                except Exception as error:  # whatever the solver does, the experts can go on
                    self._fail(error)
                    retry_at = time.monotonic() + _RETRY
                self.revision = revision

    def _fail(self, error: Exception) -> None:
        if self._stopped.is_set():
            return
        if str(error) != str(self.error):
            _log.error("The best plan is not up to date. %s", error, exc_info=not isinstance(error, pf.PivotfitError))
        text = f"{without_options(error)} The experts can go on, and the solver will be tried again."
        self.advice = replace(self.advice, verdict=Verdict("The best plan is not up to date", text))
        self.error = error

    def _advise(self, fit: Fit) -> None:
        if fit.objective is None:
            self.advice = _NO_ADVICE
            return
        store = self._store
        best = self._optimiser.best(fit.objective, self._time_limit)
        known = [dict(item.values) for item in store.content.items.values()]
        store.add_plan(best, to_compare=self._optimiser.is_new(best, known))
        store.wanted = best.id if best.outside else ""
        rival = self._better_stored(best)
        if self.advice.plan is None or self.advice.plan.id != best.id:  # shown before the solves that examine it
            examining = Verdict("There is a new best plan", "The solver is working out how sure that is.")
            self.advice = Advice(fit.doubt or examining, best, None, _described(best, None, rival))
        sure = best.certainty(time_limit=self._time_limit and 2 * self._time_limit)
        verdict = _verdict(sure, fit.doubt, is_beaten=rival is not None)
        self.advice = Advice(verdict, best, sure.expected_loss, _described(best, sure, rival))

    def _better_stored(self, best: pf.BestPlan) -> Finding | None:
        """It is not offered as the best, since the solver may now have a problem in which it is infeasible."""
        score = Score.of(best.objective)
        rival = max(self._store.plans.values(), key=lambda plan: score(plan.metrics))
        if (lead := 100 * (score(rival.metrics) - best.score) / score.full) < SMALL_LOSS:
            return None
        why = "Either the solver stops short of the optimum, or its problem has changed."
        return Finding(f"The earlier plan {rival.id} scores {lead:.1f} points more. {why}", warning=True)


def _verdict(sure: pf.Certainty, doubt: Verdict | None, *, is_beaten: bool) -> Verdict:
    if doubt:
        return doubt
    if math.isinf(sure.expected_loss):
        return Verdict(KEEP_ASKING, "Under some weights that fit the answers, the program has no best plan.")
    if not sure.inside:
        return Verdict(KEEP_ASKING, "The best plan lies outside the range that the experts saw, so they see it next.")
    loss = f"The best plan is expected to lose {_points(sure.expected_loss)} of 100 points to the experts' own best."
    if is_rough := is_beaten or sure.unproven >= SMALL_LOSS:
        loss += " Not every solve is proven best, so the loss may be higher."
    if sure.expected_loss >= SMALL_LOSS:
        return Verdict(KEEP_ASKING, loss)
    if is_rough:
        return Verdict("More answers seem not to pay", loss)
    return Verdict("More answers no longer pay", loss, settled=True)


def _points(loss: float) -> str:
    return f"{loss:.1f}" if loss >= 0.1 else "under 0.1"


def _described(best: pf.BestPlan, sure: pf.Certainty | None, rival: Finding | None) -> str:
    """The start of the plan's report. The page shows its solution in another way."""
    document = pf.report(best, trust=False).document
    facts: list[tuple[str, object]] = []
    if sure and sure.inside and math.isfinite(sure.expected_loss) and sure.unproven < SMALL_LOSS:
        facts = [
            ("points of 100 are its expected loss", _points(sure.expected_loss)),
            ("points are the greatest loss found", _points(sure.worst_loss)),
        ]
        if not math.isnan(sure.share_best):
            facts.append(("is its chance of being best", percent(sure.share_best, 0)))
    blocks = [block for section in filter(None, document.sections[:2]) for block in section.blocks]
    return fragment(replace(document, subtitle="", facts=facts, sections=[Section("", [rival, *blocks])]))
