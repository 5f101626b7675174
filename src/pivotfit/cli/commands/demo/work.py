"""The two halves of `pivotfit demo`. Each writes its reports, prints unless `quiet`, and returns its figures."""

from pathlib import Path
from typing import Any

import numpy as np

from pivotfit.cli.commands.demo.simulated_panel import TRUE_WORTH, simulate
from pivotfit.cli.shared.files import save_report
from pivotfit.cli.shared.flags import shell_word
from pivotfit.cli.shared.output import print_table, records, say
from pivotfit.objective.learn import learn_objective
from pivotfit.reports.objective.page import objective_report
from pivotfit.reports.shared.cells import number
from pivotfit.tables.features import read_features
from pivotfit.tables.writing import write_text

_TOY = Path(__file__).with_name("toy12.csv")
_GAMMA = 0.6
# What Ragona (2014) prints for the example: the optimum at λ = 10, and the two highest breakpoints of each path.
_PRINTED = {
    "Optimum at lam = 10": 2657.5,
    "Last breakpoint in lam": 0.12146,
    "Last but one in lam": 0.05357,
    "Last breakpoint in C": 30.5888,
    "Last but one in C": 28.95369,
}


def learn(report: Path, *, quiet: bool) -> dict[str, Any]:
    items, comparisons, costs = simulate()
    objective = learn_objective(items, comparisons, minimize=costs)
    trust = objective.trust()
    total = sum(map(abs, TRUE_WORTH.values()))
    true = {metric: abs(worth) / total for metric, worth in TRUE_WORTH.items()}
    if not quiet:
        say("1. An objective from graded comparisons", style="bold")
        say(
            f"Three simulated experts compared {len(items)} production plans {len(comparisons)} times, saying only "
            '"similar", "better" or "far better". One linear program recovers what they value.'
        )
        rows = [
            [
                metric,
                number(weight, 3),
                " to ".join(number(end, 3) for end in trust.intervals[metric]),
                number(true[metric], 3),
            ]
            for metric, weight in objective.weights.items()
        ]
        print_table("Weights", ["Metric", "Learned", f"{trust.level:.0%} interval", "True"], rows)
        say("\nFormula, to maximise", style="bold")
        say(f"{objective.formula}\n", wrap=False)
    save_report(report, objective_report(objective, trust, simulated=True))
    return {"weights": objective.weights, "true_weights": true}


def paths(lam_report: Path, C_report: Path, *, quiet: bool) -> dict[str, Any]:
    # Imported here, so that the first half is on the screen while these load.
    from pivotfit.estimators.classifier import LPClassifier
    from pivotfit.estimators.prepared import Prepared
    from pivotfit.reports.kernel.path import PathView, path_report

    if not quiet:
        say("\n2. Every optimal classifier along a path", style="bold")
        say("The twelve-point example of Ragona (2014), traced by the parametric simplex: no grid, and no refits.")
    points = lam_report.with_name(_TOY.name)  # beside the reports, whose commands read it
    write_text(points, _TOY.read_text("utf-8"))
    command = f"pivotfit path {shell_word(str(points))} --no-scale --gamma {_GAMMA}"
    toy = Prepared.of(read_features(_TOY), scale=False)
    in_lam = LPClassifier(C=np.inf, gamma=_GAMMA).path(toy.X, toy.y, lam=(0.005, 10))
    in_C = LPClassifier(lam=0.12, gamma=_GAMMA).path(toy.X, toy.y, C=(0.1, 50))
    ours = [in_lam.objective(10), *in_lam.breakpoints[:-3:-1], *in_C.breakpoints[:-3:-1]]
    beside: dict[str, list[Any]] = {"figure": list(_PRINTED), "pivotfit": ours, "paper": list(_PRINTED.values())}
    view = PathView.of(in_lam, toy, f"{command} --hard-margin --lam 0.005:10")
    if not quiet:
        print_table("The path in lam, with a hard margin", *view.piece_table(view.count))
        say(f"For any piece, give its value of --at, as in: {view.command(view.columns['at'][-1])}", wrap=False)
        rows = [[name, number(value, 6), str(printed)] for name, value, printed in zip(*beside.values(), strict=True)]
        print_table("Beside the paper (the path in C is at lam = 0.12)", ["", "pivotfit", "Paper"], rows)
        say(
            "The paper does not print its points. Ours were fitted to its kernel values and solutions, including each "
            "last breakpoint; the other two breakpoints were left out of that fit.\n",
            style="dim",
        )
    save_report(lam_report, path_report(view))
    save_report(C_report, path_report(PathView.of(in_C, toy, f"{command} --lam 0.12 --C 0.1:50")))
    return {"lam_breakpoints": in_lam.breakpoints, "C_breakpoints": in_C.breakpoints, "paper": records(beside)}


def print_next_steps(folder: Path) -> None:
    say(f"\nOpen the reports in {folder} in a browser. Then, on your own files:", style="bold")
    say("  pivotfit learn items.csv comparisons.csv --minimize cost --report objective.html", wrap=False)
    say("  pivotfit classify data.csv --test 25% --report classifier.html", wrap=False)
    say("  pivotfit path data.csv --report path.html", wrap=False)
