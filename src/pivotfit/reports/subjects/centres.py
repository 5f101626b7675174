"""The sections of a report that show a model's learned centres, for a classifier or a regression."""

from dataclasses import asdict, replace
from textwrap import fill
from typing import TYPE_CHECKING, Any

import numpy as np

from pivotfit.estimators.prototype.rules import Condition, Rule
from pivotfit.names import listed, shortened
from pivotfit.reports.document import Columns, Explanation, Figure, Finding, PageOnly, Section, Table, Text, records
from pivotfit.reports.shared.cells import cell_text, counted, number, percent
from pivotfit.reports.shared.figures import BLUE, FAINT, GREY, INK, PALETTE, RED, label, labels, new_figure

if TYPE_CHECKING:
    import matplotlib.axes
    import matplotlib.figure

_MOST_RULES, _DRAWN_RULES, _DRAWN_COLUMNS, _DRAWN_LEVELS = 12, 20, 6, 6
_FEW = 5  # rows, of which a share says nothing


def sections(model: Any, X: Any = None, y: Any = None, *, training: Any = None) -> list[Section]:
    """The rules are counted on X and y, or else on the training rows. The nearest rows come from `training`, or X."""
    rules = _rules(model, X, y, training)
    if not rules:
        empty = "No column helped on held-out rows, so the model has no centres and gives every row the same answer."
        return [Section("Rules", [Finding(empty, warning=True)])]
    unread = [name for name in model.encoder_.names_ if name not in model.columns_]
    reads = f"The model reads {listed(model.columns_)}." + (f" It does without {listed(unread)}." if unread else "")
    counts = "The counts are of the " + ("training rows, which flatter a rule." if y is None else "rows judged above.")
    caption = "A dot is a centre, and its bar is where the condition holds. A fainter bar is a weaker condition."
    drawn = Figure(lambda: _centres_figure(model, rules), "Each rule's place in the leading columns", caption)
    sizes = "Each point is a size that was tried. The smallest that does about as well as any is chosen. "
    sizes += "These scores made that choice, so they are a little too hopeful."
    optimum = "The centres come from gradient descent, so they are a local optimum: another seed may find others. "
    optimum += "Given the centres, the strengths are the certified optimum of a linear program."
    return [
        Section(
            "Rules",
            [
                Explanation(_how_to_read(model)),
                _table(model, rules),
                Text(f"{reads} {counts}", aside=True),
                drawn,
                PageOnly(lambda: [_nearest_table(rules)]),
            ],
        ),
        Section(
            "How the size was chosen",
            [Figure(lambda: _size_figure(model), "The held-out score against the size", sizes), Explanation(optimum)],
        ),
    ]


def data(model: Any, X: Any = None, y: Any = None, *, training: Any = None) -> dict[str, Any]:
    """For the JSON."""
    return {
        "centres": len(model.bumps_),
        "columns": model.columns_,
        "lam": model.lam_,
        "C": getattr(model, "C_", 1.0),
        "objective": model.objective_,
        "rules": [{"rule": str(rule)} | asdict(rule) for rule in _rules(model, X, y, training)],
        "rules_counted_on": "training" if y is None else "judged",
        "sizes": records(model.cv_results_),
    }


def sheet(model: Any, X: Any = None, y: Any = None, *, training: Any = None) -> Columns:
    """A row for each condition of each rule."""
    rules = _rules(model, X, y, training)
    rows = [(place, rule, own) for place, rule in enumerate(rules, 1) for own in rule.conditions]
    return {
        "rule": [place for place, _, _ in rows],
        **{name: [getattr(rule, name) for _, rule, _ in rows] for name in ("outcome", "effect", "rows", "right")},
        "condition": [own.words for _, _, own in rows],
        **{name: [getattr(own, name) for _, _, own in rows] for name in ("column", "low", "high", "strength")},
    }


def _rules(model: Any, X: Any, y: Any, training: Any) -> list[Rule]:
    rules: list[Rule] = model.rules(X, y)
    if training is None:
        return rules
    return [replace(rule, nearest=own.nearest) for rule, own in zip(rules, model.rules(training), strict=True)]


def _classifies(model: Any) -> bool:
    return hasattr(model, "classes_")


def _how_to_read(model: Any) -> str:
    soft = "Each centre is a soft rule: the nearer a row is to all its conditions, the more the rule counts. "
    soft += "The model adds the rules up, so one may serve to correct another. "
    if _classifies(model):
        right = "Right is that class's share of the rule's rows."
        return f"{soft}Strength is the most that a rule adds to its class's log odds. {right}"
    return f"{soft}Adds is the most that a rule adds to the prediction. Mean is that of the target in its rows."


def _table(model: Any, rules: list[Rule]) -> Table:
    places = [rule.words + "; only corrects other rules" * rule.corrects for rule in rules]
    columns: dict[str, Any] = {"Rule": list(range(1, len(rules) + 1)), "Where": places}
    rows = {"Rows": [f"{rule.rows:,}" for rule in rules]}
    if _classifies(model):
        columns["Speaks for"] = [shortened(rule.outcome) for rule in rules]
        columns |= {"Strength": [f"{rule.effect:.1f}" for rule in rules]} | rows
        columns["Right"] = [percent(rule.right, 0) if rule.rows >= _FEW else "" for rule in rules]
    else:
        columns |= {"Adds": ["+" * (rule.effect > 0) + number(rule.effect, 3) for rule in rules]} | rows
        columns["Mean"] = [number(rule.mean, 3) if rule.rows else "" for rule in rules]
    if rules[0].nearest:
        columns["Nearest row"] = [str(next(iter(rule.nearest.values()))) for rule in rules if rule.nearest]
    return Table(columns, most=_MOST_RULES)


def _nearest_table(rules: list[Rule]) -> Table | None:
    rows = [rule.nearest for rule in rules if rule.nearest]
    if not rows:
        return None
    cells = {name: [cell_text(row[name]) for row in rows] for name in rows[0]}
    return Table({"Rule ": list(range(1, len(rows) + 1))} | cells, "The real row nearest to each centre")


def _centres_figure(model: Any, rules: list[Rule]) -> "matplotlib.figure.Figure":
    rules, totals = rules[:_DRAWN_RULES], dict[str, float]()
    for rule in rules:
        for own in rule.conditions:
            totals[own.column] = totals.get(own.column, 0) + abs(rule.effect) * min(own.strength, 2)
    names = sorted(totals, key=lambda name: -totals[name])[:_DRAWN_COLUMNS]
    outcomes = model.classes_.tolist() if _classifies(model) else ["lower", "higher"]
    colours = [PALETTE[outcomes.index(rule.outcome) % len(PALETTE)] for rule in rules]
    figure, panels = new_figure(1, len(names), height=1.3 + 0.3 * len(rules), sharey=True)
    for axes, name, title in zip(panels, names, labels(names), strict=True):
        found = {place: own for place, rule in enumerate(rules) for own in rule.conditions if own.column == name}
        (_draw_levels if next(iter(found.values())).levels else _draw_ranges)(axes, found, colours)
        axes.set_title(fill(title.replace("_", " ").strip(), 90 // max(len(names), 3)), fontsize=9, color=INK)
        axes.tick_params(axis="y", length=0)
    panels[0].set_yticks(range(len(rules)), [label(f"{at}  {rule.outcome}", 18) for at, rule in enumerate(rules, 1)])
    panels[0].set_ylim(len(rules) - 0.5, -0.5)
    return figure


def _draw_ranges(axes: "matplotlib.axes.Axes", found: dict[int, Condition], colours: list[str]) -> None:
    """An open end runs to the edge."""
    ends = [end for own in found.values() for end in (own.low, own.value, own.high) if isinstance(end, float)]
    margin = 0.3 * (max(ends) - min(ends)) or 1.0
    left, right = max(min(ends) - margin, -margin / 6 if min(ends) >= 0 else -np.inf), max(ends) + margin
    for place, own in found.items():
        span = left if own.low is None else own.low, right if own.high is None else own.high
        axes.hlines(place, *span, color=colours[place], linewidth=7, alpha=0.7 * _opacity(own))
        axes.scatter(own.value, place, color=colours[place], s=22, alpha=_opacity(own), zorder=3)
    axes.set_xlim(left, right)
    axes.locator_params(axis="x", nbins=3)


def _draw_levels(axes: "matplotlib.axes.Axes", found: dict[int, Condition], colours: list[str]) -> None:
    levels = sorted(list(dict.fromkeys(level for own in found.values() for level in own.levels))[:_DRAWN_LEVELS])
    for place, own in found.items():
        held = [at for at, level in enumerate(levels) if level in own.levels]
        axes.scatter(held, [place] * len(held), color=colours[place], marker="s", s=55, alpha=_opacity(own))
    axes.set_xticks(range(len(levels)), labels(levels, 10), rotation=60 if len(levels) > 2 else 0)
    axes.set_xlim(-0.6, len(levels) - 0.4)


def _opacity(condition: Condition) -> float:
    return float(np.clip(condition.strength / 1.5, 0.15, 1))


def _size_figure(model: Any) -> "matplotlib.figure.Figure":
    from matplotlib.ticker import PercentFormatter

    results, chosen = model.cv_results_, model.best_index_
    sizes = results["centres"]
    is_whole = (results["columns"] == results["columns"][0]) & (sizes > np.maximum.accumulate(np.r_[-1, sizes[:-1]]))
    names = ("Accuracy", "Log loss") if _classifies(model) else ("R² of the median", "Quantile loss")
    figure, panels = new_figure(1, 2, height=2.9)
    for axes, values, name in zip(panels, (results["score"], results["loss"]), names, strict=True):
        axes.plot(sizes[is_whole], values[is_whole], "o-", color=BLUE, markersize=4, label="as centres were added")
        axes.plot(sizes[~is_whole], values[~is_whole], "o", color=GREY, markersize=4, mfc=FAINT, label="cut down")
        choice = f"chosen: {counted(int(sizes[chosen]), 'centre')}"
        axes.plot(sizes[chosen], values[chosen], "o", color=RED, markersize=8, label=choice)
        axes.set_xscale("symlog", linthresh=2, linscale=0.4)
        axes.set_xticks(sizes[is_whole], list(map(str, sizes[is_whole])))
        axes.set_xticks([], minor=True)
        axes.set_xlabel("Centres", fontsize=9)
        axes.set_title(f"{name} on held-out rows", fontsize=10, color=INK)
    if _classifies(model):
        panels[0].yaxis.set_major_formatter(PercentFormatter(1))
    panels[1].legend(frameon=False, fontsize=8)
    return figure
