"""`pivotfit learn --camps` and `--by`: an objective for each camp."""

from pathlib import Path
from typing import Any, Literal

from pivotfit.cli.commands.learn.output import print_findings, print_listing
from pivotfit.cli.shared import files
from pivotfit.cli.shared.output import print_json, records, say
from pivotfit.cli.shared.status import tell
from pivotfit.errors import InputError
from pivotfit.objective.camps.comparison import compare
from pivotfit.objective.camps.learn import camps_from
from pivotfit.objective.camps.result import camp_study_of
from pivotfit.objective.task import Task
from pivotfit.reports.camps.summary import CampsSummary
from pivotfit.tables.names import quoted


def run_camps(
    task: Task,
    camps: str | None,
    by: str | None,
    *,
    level: float,
    top: int | None,
    as_json: bool,
    with_trust: bool,
    report: Path | None,
    save: Path | None,
    output: Path | None,
) -> None:
    if camps is not None and by is not None:
        raise InputError("The camps are either found or named. Give --camps or --by, not both.")
    found = camps_from(task, _count(camps or "auto"), by)
    for note in found.notes:
        tell(f"Warning: {note}")
    comparison = compare(camp_study_of(found), found.objectives, level, task.n_jobs, tested=with_trust)
    summary = CampsSummary(found, comparison)
    if report:
        from pivotfit.reports.camps.page import camps_report

        files.save_report(report, camps_report(summary))
    if save:
        files.save_model(save, found)
    if output:
        sheets = {} if task.items.made_up else {"Items": summary.items_columns()}
        sheets |= {"Members": summary.members_columns(), "Points": _points_columns(summary)}
        files.save_table(output, next(iter(sheets.values())), sheets)
    if as_json:
        print_json(_as_json(summary, top))
    else:
        _print_camps(summary, top or 10)


def _count(text: str) -> int | Literal["auto"]:
    if text.lower() == "auto":
        return "auto"
    if not (text.isdecimal() and int(text)):
        raise InputError(f"--camps takes a whole number from 1, or auto, not {quoted(text)}.")
    return int(text)


def _points_columns(summary: CampsSummary) -> dict[str, list[Any]]:
    rows = [
        (camp, name, str(level), *estimate)
        for camp, points in summary.comparison.points.items()
        for name, levels in points.items()
        for level, estimate in levels.items()
    ]
    names = "camp", "criterion", "level", "points", "low", "high"
    return dict(zip(names, map(list, zip(*rows, strict=True)), strict=True))


def _print_camps(summary: CampsSummary, top: int) -> None:
    items = summary.study.task.items
    say(f"{summary.origin()} {summary.answer()}")
    for note in *items.notes, *summary.study.task.comparisons.notes:
        say(note, style="dim")
    print_listing("Camps", summary.camps_table())
    print_listing("Shares of influence", summary.shares_table())
    if summary.has_words:
        print_listing("Points out of 100", summary.points_table())
    if not items.made_up:
        print_listing("Items, by their worst loss to a camp", summary.items_table(top))
    print_findings(summary.findings())


def _as_json(summary: CampsSummary, top: int | None) -> dict[str, object]:
    comparison, held_out = summary.comparison, summary.comparison.held_out
    differences = {name: pair._asdict() for name, pair in (comparison.differences or {}).items()}
    return {
        "camps": [
            {
                "name": camp,
                "members": summary.members[camp],
                "weights": objective.weights,
                "formula": objective.formula,
                "shares": {name: estimate._asdict() for name, estimate in comparison.shares[camp].items()},
                "best_item": comparison.best_items.get(camp),
            }
            for camp, objective in summary.camps.objectives.items()
        ],
        "members": records(summary.members_columns()),
        "points": records(_points_columns(summary)),
        "level": comparison.level,
        "differences": None if comparison.differences is None else differences,
        "compromise": comparison.compromise,
        "items": [] if summary.study.task.items.made_up else records(summary.items_columns(top)),
        "held_out": held_out and held_out._asdict() | {"camps_help": held_out.camps_help},
        "notes": summary.camps.notes,
    }
