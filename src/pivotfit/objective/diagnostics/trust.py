"""How far a learned objective can be trusted: the figures, and the words that the terminal and every page show."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np

from pivotfit.names import listed, quoted
from pivotfit.objective.choices.popularity import Popular
from pivotfit.objective.diagnostics.ranks import Ranks
from pivotfit.objective.diagnostics.shapes import Challenge
from pivotfit.objective.diagnostics.undetermined import Undetermined
from pivotfit.objective.diagnostics.unusual_experts import Unusual

Interval: TypeAlias = tuple[float, float]
Intervals: TypeAlias = Mapping[str, Interval]
Test: TypeAlias = Literal["held_out", "metrics", "consistency", "shapes", "experts", "camps"] | Unusual

_SETTLED = 0.95  # the chance of staying on top from which more answers are not worth asking for
_SURVIVES = 0.8  # that chance under the least favourable of the other forms
_SIGNIFICANT = 0.05
_CONTENDER = 0.05  # a chance of being best
_NEAR_CHANCE = 0.1  # a difference in agreement

# The topic of each test, and what it would have told.
_TESTS: dict[Test, tuple[str, str]] = {
    "held_out": ("Prediction", "how well the objective predicts new answers"),
    "metrics": ("Metrics", "whether the answers determine every weight"),
    "consistency": ("Consistency", "the exact range of the weights that fit every answer"),
    "shapes": ("Ranking", "whether the best item depends on the shapes or on interactions"),
    "experts": ("Experts", "whether the experts agree"),
    "camps": ("Experts", "whether the experts form camps"),
    "random": ("Experts", "whether anyone answers at random"),
    "backwards": ("Experts", "whether anyone answers backwards"),
    "different": ("Experts", "whether anyone has other priorities"),
}
_WAYS: dict[Unusual, str] = {"random": "at random", "backwards": "backwards", "different": "with other priorities"}
_CAMPS = (
    "The experts seem to form camps that want different things, and this objective averages them. "
    "See them with --camps auto, or learn_camps in Python."
)
_UNDETERMINED = {
    "constant": "No answer compares items that differ in {names}, so the weight is 0 for want of evidence.",
    "collinear": (
        "The answers cannot separate {names}, which move in step or always add up to the same. "
        "Other weights for them would fit as well, even outside the intervals."
    ),
    "unseen level": "Some levels of {names} appear in no answer, so their points rest on no evidence. Ask about them.",
    "unbounded": (
        "A lead in {names} wins every comparison by the highest grade, so any greater weight would fit as well, "
        "even above the interval."
    ),
    "uncertain": "The answers leave open whether {names} should count for little or for much. Ask about more pairs.",
}
_UNUSUAL = {
    "backwards": "The answers of {names} seem to be backwards. Check whether the sides or the scale were misread.",
    "random": "The answers of {names} seem to be at random. Look at them, and consider leaving them out.",
    "different": (
        "The answers of {names} follow other priorities than the rest, and the weights are a compromise. "
        "Talk it over, or fit them apart."
    ),
}


@dataclass(frozen=True)
class Finding:
    """A sentence or two of plain text, which may hold users' names for things."""

    topic: str
    text: str
    warning: bool = False


@dataclass(frozen=True, eq=False)
class Trust:
    """What `Objective.trust` finds. `print` says it in words. A figure is None where its test could not run."""

    level: float
    intervals: Intervals  # of each metric's weight
    share_intervals: Intervals  # of its share of influence
    point_intervals: Mapping[str, Mapping[str | float, Interval]]  # of `Objective.points`
    weight_ranges: Intervals | None  # over all objectives that fit every answer; None if there is none
    ranks: Ranks
    labels: tuple[str, ...] | None  # of the items; None for the options of a table of choices, which have no best
    source: str  # of the draws: "resamples", "posterior" or "prior"
    challenge: Challenge | None  # the shape or interaction under which the best item is least sure
    held_out: float | None  # agreement with decisive answers that the fit did not see
    held_out_equal: float | None  # the same, if all metrics had equal shares
    held_out_chance: float | None  # and by guessing
    held_out_p: float | None  # the p-value of doing no better than guessing
    beats_equal: bool | None  # whether the fit predicts better than equal shares, beyond luck
    held_out_popular: Popular | None  # always picking the most popular option, where options have names
    undetermined: Mapping[str, Undetermined]
    unusual_experts: Mapping[str, Unusual]
    camps_likely: bool  # whether two objectives, each for some of the experts, explain the answers better
    n_experts: int
    answers_needed: int  # how many more, at least, before `enough_answers`
    not_tested: Mapping[Test, str]  # each test that could not run, with what it needs

    @property
    def enough_answers(self) -> bool:
        """If not, the intervals are wide, and no item is given a chance of being best."""
        return not self.answers_needed

    @property
    def top_stability(self) -> float | None:
        """The chance that the best item, or one now tied with it, stays on top."""
        chances = self.ranks.chance_best
        return None if chances is None else min(float(chances[self.ranks.rank == 1].sum()), 1.0)

    @property
    def top_stability_with_bends(self) -> float | None:
        """The least that chance becomes, over the shapes and the interactions that the answers cannot rule out."""
        stability = self.top_stability
        if stability is None or not self.labels or "shapes" in self.not_tested:
            return None
        return min(stability, self.challenge.stability if self.challenge else 1.0)

    @property
    def settled(self) -> bool:
        """Whether one item is best in 95% of the draws, and stays best under other shapes and interactions.

        The panel must be of one mind, and the fit must beat guessing. It is False if any of those tests did not run.
        """
        stability, otherwise = self.top_stability, self.top_stability_with_bends
        if stability is None or otherwise is None or self.held_out_p is None or "camps" in self.not_tested:
            return False
        is_alone = np.count_nonzero(self.ranks.rank == 1) == 1
        is_stable = round(stability, 2) >= _SETTLED and otherwise >= _SURVIVES
        return bool(is_alone and is_stable and self.held_out_p <= _SIGNIFICANT and not self.camps_likely)

    @property
    def findings(self) -> list[Finding]:
        """In words: prediction first, then the weights, the ranking and the experts, and what was not tested."""
        top = [self.verdict] if self.labels else []
        if not self.enough_answers:
            few = f"There are too few answers to be sure of the weights: it takes {self.answers_needed:,} more."
            return [Finding("Weights", f"{few} Until then, prediction and the experts are not tested.", True), *top]
        return [
            *_prediction(self),
            _precision(self),
            *_grouped("Metrics", self.undetermined, _UNDETERMINED),
            *_consistency(self),
            *top,
            *_experts(self),
            *(
                Finding(topic, f"Not tested: {subject}. {self.not_tested[test]}")
                for test, (topic, subject) in _TESTS.items()
                if test in self.not_tested
            ),
        ]

    @property
    def verdict(self) -> Finding:
        """Whether more answers could still change the top of the ranking; a warning unless it is settled."""
        return Finding("Ranking", _verdict(self), not self.settled)

    def __str__(self) -> str:
        return "\n".join(f"{finding.topic}: {finding.text}" for finding in self.findings)


def item_name(item: object, label: str) -> str:
    """An item as people know it, with its id if that is something else."""
    return label if label == str(item) else f"{label} ({item})"


def _verdict(trust: Trust) -> str:
    ranks = trust.ranks

    def name(row: int) -> str:
        return quoted(item_name(ranks.items[row], trust.labels[row]) if trust.labels else str(ranks.items[row]))

    if ranks.chance_best is None or trust.held_out is None or trust.held_out_p is None:
        return "It is too early to name a best item. More answers are needed."
    if trust.held_out_p > _SIGNIFICANT:
        return (
            f"Too few answers to tell which item is best: picking the winner in {trust.held_out:.0%} of them could be "
            f"luck (p = {trust.held_out_p:.2f})."
        )
    leaders = [name(row) for row in np.flatnonzero(ranks.rank == 1).tolist()]
    if len(leaders) > 1:
        advice = "Ask about them, or add a metric that tells them apart."
        return f"{listed(leaders, 3)} tie for best, so the top is not settled. {advice}"
    text = f"{leaders[0]} is best in {trust.top_stability:.0%} of the objectives that the answers allow."
    if trust.settled:
        return f"{text} More answers are unlikely to change the top."
    if trust.camps_likely:
        return f"{text} That is not settled while the experts want different things: each camp may have its own best."
    if round(trust.top_stability or 0.0, 2) >= _SETTLED:
        if (worst := trust.challenge) is None or worst.stability >= _SURVIVES:
            return f"{text} That is not settled, since one of the tests could not run."
        return (
            f"{text} That rests on the shapes: if {worst.supposing}, which the answers cannot rule out, that may "
            f"fall to {worst.stability:.0%}. Also in the running: {name(worst.rival)}. Ask about that pair."
        )
    chance = np.where(ranks.rank > 1, ranks.chance_best, 0.0)
    rivals = [row for row in np.argsort(-chance, kind="stable")[:3] if chance[row] >= min(_CONTENDER, chance.max())]
    names = ", ".join(f"{name(row)} ({chance[row]:.0%})" for row in rivals)
    return f"{text} More answers could still change the top. Also in the running: {names}."


def _prediction(trust: Trust) -> list[Finding]:
    if trust.held_out is None or trust.held_out_chance is None:
        return []
    text = (
        f"The objective picks the winner in {trust.held_out:.1%} of answers that it was not fitted to; "
        f"equal weights pick it in {trust.held_out_equal:.1%}."
    )
    if not trust.beats_equal:
        text += " Equal weights predict as well as the fit, allowing for luck."
    if popular := trust.held_out_popular:
        text += f" Always picking the option that is most popular when on offer, {quoted(popular.option)},"
        text += f" gets {popular.agreement:.1%}"
        text += "." if popular.is_beaten else ", which is as good, allowing for luck."
    if near_chance := trust.held_out < trust.held_out_chance + _NEAR_CHANCE:
        text += (
            f" Guessing gets {trust.held_out_chance:.0%}: the options are close, or the experts weigh what no metric "
            "records."
        )
    return [
        Finding("Prediction", text, near_chance or not trust.beats_equal or bool(popular and not popular.is_beaten))
    ]


def _precision(trust: Trust) -> Finding:
    metric, (low, high) = _widest(trust.share_intervals)
    if high - low < 0.0005:
        return Finding("Weights", "The answers leave no doubt about the weights.")
    text = f"The least certain share of influence is that of {quoted(metric)}: {low:.1%} to {high:.1%}"
    return Finding("Weights", f"{text}, with {100 * trust.level:g}% confidence.")


def _consistency(trust: Trust) -> list[Finding]:
    if trust.weight_ranges is None:
        return []
    metric, (low, high) = _widest(trust.weight_ranges)
    text = f"Among them the weight of {quoted(metric)} varies most, from {low:.3g} to {high:.3g}."
    return [Finding("Consistency", f"Some objectives fit every answer. {text}")] if high > low else []


def _experts(trust: Trust) -> list[Finding]:
    """Nobody is cleared of more than all were tested for."""
    if trust.camps_likely:
        return [Finding("Experts", _CAMPS, True), *_grouped("Experts", trust.unusual_experts, _UNUSUAL)]
    ways = [way for kind, way in _WAYS.items() if not {kind, "experts"} & set(trust.not_tested)]
    if ways and not trust.unusual_experts:
        either = " or ".join(filter(None, (", ".join(ways[:-1]), ways[-1])))
        return [Finding("Experts", f"Nobody stands out as answering {either}.")]
    return _grouped("Experts", trust.unusual_experts, _UNUSUAL)


def _widest(intervals: Intervals) -> tuple[str, Interval]:
    return max(intervals.items(), key=lambda entry: entry[1][1] - entry[1][0])


def _grouped(topic: str, kinds: Mapping[str, str], sentences: Mapping[str, str]) -> list[Finding]:
    """A warning for each kind that occurs, naming all of that kind."""
    return [
        Finding(topic, sentence.format(names=listed(names)), True)
        for kind, sentence in sentences.items()
        if (names := [quoted(name) for name in kinds if kinds[name] == kind])
    ]
