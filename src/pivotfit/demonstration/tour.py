"""The three parts of the demo. Each writes its pages, and returns what to say of them."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

import pivotfit as pf
from pivotfit.demonstration.simulated_customers import customers
from pivotfit.demonstration.simulated_panel import TRUE_WORTH, simulate
from pivotfit.files import expanded, write_text
from pivotfit.reports.document import Code, Document, Section, Table, Text, records
from pivotfit.reports.shared.cells import interval_heading, number, span
from pivotfit.tables.writing import write_table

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
_NEXT = """\
pivotfit classify data.csv --test 25% --report classifier.html
pivotfit learn items.csv comparisons.csv --minimize cost --report objective.html
pivotfit path data.csv --report path.html"""


def demo(folder: str | os.PathLike[str] = "pivotfit-demo") -> pf.Report:
    """Fit a classifier, learn an objective and trace two paths, on data that comes with the package.

    Args:
        folder: Where their pages and tables go. It is made if it is not there.

    Returns:
        A summary of all three.
    """
    place = expanded(folder)
    if place.exists() and not place.is_dir():
        raise pf.InputError(f"{place} is a file. Name a folder for the reports.")
    place.mkdir(parents=True, exist_ok=True)
    pages = [place / f"{name}.html" for name in ("classifier", "objective", "path-lam", "path-C")]
    parts = _classifier(pages[0]), _objective(pages[1]), _paths(pages[2], pages[3])
    document = Document(
        "The demo",
        headline=f"Three models are fitted. Open their reports in {place} in a browser.",
        sections=[*(section for section, _ in parts), Section("Next, on your own files", [Code(_NEXT)])],
        data=lambda: {name: value for _, figures in parts for name, value in figures.items()} | {"reports": pages},
    )
    return pf.Report(document)


def _classifier(page: Path) -> tuple[Section, dict[str, Any]]:
    write_table(table := page.with_name("customers.csv"), customers().to_dict())
    evaluation = pf.evaluate(pf.PrototypeClassifier(), table, test=0.25)
    _save_simulated(report := pf.report(evaluation), page)
    rules = [str(rule) for rule in evaluation.model.rules()]
    blocks = Text(f"Which simulated customers leave? {report.document.headline}"), Table({"Rule": rules})
    return Section("1. A classifier that you can read", blocks), {"rules": rules, "accuracy": evaluation.score}


def _objective(page: Path) -> tuple[Section, dict[str, Any]]:
    items, comparisons, costs = simulate()
    objective = pf.learn_objective(items, comparisons, minimize=costs)
    _save_simulated(pf.report(objective), page)
    trust, total = objective.trust(), sum(map(abs, TRUE_WORTH.values()))
    true = {metric: abs(worth) / total for metric, worth in TRUE_WORTH.items()}
    story = (
        f"Three simulated experts compared {len(items)} production plans {len(comparisons)} times, saying only "
        '"similar", "better" or "far better". One linear program recovers the weights that they use.'
    )
    weights = {
        "Metric": list(true),
        "Learned": [number(objective.weights[metric], 3) for metric in true],
        interval_heading(trust.level): [span(*trust.intervals[metric], 3) for metric in true],
        "True": [number(weight, 3) for weight in true.values()],
    }
    blocks = Text(story), Table(weights), Code(objective.formula, "Formula, to maximise")
    return Section("2. An objective from comparisons", blocks), {"weights": objective.weights, "true_weights": true}


def _paths(lam_page: Path, C_page: Path) -> tuple[Section, dict[str, Any]]:
    write_text(lam_page.with_name(_TOY.name), _TOY.read_text("utf-8"))
    toy = pf.read_rows(_TOY)
    in_lam = pf.LPClassifier(C=np.inf, gamma=_GAMMA).path(toy.values, toy.target, lam=(0.005, 10))
    in_C = pf.LPClassifier(lam=0.12, gamma=_GAMMA).path(toy.values, toy.target, C=(0.1, 50))
    pf.report(in_lam).save_page(lam_page)
    pf.report(in_C).save_page(C_page)
    ours = [in_lam.objective(10), *in_lam.breakpoints[:-3:-1], *in_C.breakpoints[:-3:-1]]
    beside = {"figure": list(_PRINTED), "pivotfit": ours, "paper": list(_PRINTED.values())}
    rounded = {
        "Figure": list(_PRINTED),
        "pivotfit": [number(value, 6) for value in ours],
        "Paper": list(map(str, _PRINTED.values())),
    }
    blocks = (
        Text("The twelve-point example of Ragona (2014), traced by the parametric simplex with no grid and no refits."),
        Table(rounded),
        Text(
            "The paper does not print its points. Ours were fitted to its kernel values and solutions, including each "
            "last breakpoint; the other two breakpoints were left out of that fit.",
            aside=True,
        ),
    )
    figures = {"lam_breakpoints": in_lam.breakpoints, "C_breakpoints": in_C.breakpoints, "paper": records(beside)}
    return Section("3. Every optimal classifier along a path", blocks), figures


def _save_simulated(report: pf.Report, page: Path) -> None:
    subtitle = f"{report.document.subtitle} The data are simulated."
    pf.Report(replace(report.document, subtitle=subtitle)).save_page(page)
