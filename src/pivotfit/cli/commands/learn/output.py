"""What `learn` found, on the terminal, as JSON, and in the files that were asked for."""

from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np

from pivotfit.cli.shared import files
from pivotfit.cli.shared.output import print_table, records, say
from pivotfit.objective.diagnostics.prices import Price
from pivotfit.objective.diagnostics.trust import Finding, Trust, findings
from pivotfit.objective.result import Objective, study_of
from pivotfit.reports.objective import points, tables
from pivotfit.reports.objective.listing import Listing

# The ranks are listed with the ranking.
_TRUST_KEYS = (
    *("level", "intervals", "share_intervals", "point_intervals", "weight_ranges", "undetermined", "unusual_experts"),
    *("held_out", "held_out_equal", "held_out_chance", "held_out_p", "beats_equal", "camps_likely"),
    *("enough_answers", "answers_needed", "top_stability", "top_stability_with_bends", "settled", "not_tested"),
)


@dataclass(frozen=True)
class Prices:
    unit: str
    level: float
    worth: Mapping[str, Price]

    def table(self) -> Listing | None:
        """None if the unit is too uncertain for a price, which a warning has said."""
        is_sure = np.isfinite(self.worth[self.unit][2])
        return points.prices_table(self.worth, self.unit, self.level) if is_sure else None

    def columns(self) -> dict[str, list[object]]:
        rows = [(name, self.unit, *price) for name, price in self.worth.items()]
        return dict(zip(("of", "unit", "price", "low", "high"), map(list, zip(*rows, strict=True)), strict=True))


def print_objective(objective: Objective, trust: Trust | None, prices: Prices | None, top: int = 10) -> None:
    """The `top` rows of each long list."""
    study = study_of(objective)
    say(tables.headline(objective, trust), style="bold")
    say(f"{tables.origin(objective)} The objective picks the winner in {study.agreement:.1%} of the decisive answers.")
    for sentence in tables.reading_notes(objective):
        say(sentence, style="dim")
    print_listing("Weights", tables.weights(objective, trust))
    say("\nFormula, to maximise", style="bold")
    say(objective.formula, wrap=False)
    print_listing("Points", points.points_table(objective, trust))
    if prices and (table := prices.table()):
        print_listing("Prices", table)
    if study.sizes:
        print_listing("Held-out answers, by number of terms", tables.sizes(objective))
    if not study.items.made_up:
        print_listing("Ranking", tables.ranking(objective, trust, top))
        print_listing("What makes up the totals", points.totals_table(objective, top))
    print_listing("Experts", tables.experts(objective, top))
    if study.errors.any():
        print_listing("Answers that conflict most with the fit", tables.conflicts(objective, top))
    if trust:
        print_findings(findings(trust))


def objective_json(
    objective: Objective, trust: Trust | None, prices: Prices | None, top: int | None
) -> dict[str, object]:
    study = study_of(objective)
    return {
        "weights": objective.weights,
        "shares": objective.shares,
        "points": objective.points,
        "prices": records(prices.columns()) if prices else None,
        "term_weights": objective.term_weights,
        "minimize": objective.minimize,
        "columns": [asdict(column) for column in study.items.columns],
        "reading": tables.reading_notes(objective),
        "formula": objective.formula,
        "method": objective.method,
        "loss": objective.loss,
        "optimality_gap": objective.optimality_gap,
        "boundaries": objective.boundaries,
        "agreement": objective.agreement,
        "notes": objective.notes,
        "term_counts": [asdict(trial) for trial in study.sizes],
        "trust": {name: getattr(trust, name) for name in _TRUST_KEYS} if trust else None,
        "conflicts": [vars(conflict) for conflict in objective.conflicts[:top]],
        "ranking": [] if study.items.made_up else records(tables.ranking_columns(objective, trust, top)),
    }


def save_tables(path: Path, objective: Objective, trust: Trust | None, prices: Prices | None) -> None:
    """A workbook gets every table. Any other file gets the ranking, or the points where there are no items to rank."""
    sheets = {"Points": points.points_columns(objective, trust)}
    if not study_of(objective).items.made_up:
        sheets["Ranking"] = tables.ranking_columns(objective, trust)
    if prices and prices.table():
        sheets["Prices"] = prices.columns()
    files.save_table(path, sheets.get("Ranking", sheets["Points"]), sheets=sheets)


def print_listing(title: str, table: Listing) -> None:
    print_table(title, table.header, table.rows)
    if table.left_out:
        say(f"and {table.left_out:,} more", style="dim")


def print_findings(found: Iterable[Finding]) -> None:
    say("\nHow far to trust it", style="bold")
    for finding in found:
        say(f"{'!' if finding.warning else '-'} {finding.text}", style="yellow" if finding.warning else "")
