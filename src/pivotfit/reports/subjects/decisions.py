"""What the report of an objective says of the past decisions that it was learned from."""

from pivotfit.names import listed
from pivotfit.objective.result import Objective
from pivotfit.reports.document import Explanation, Section, Table, Text
from pivotfit.reports.shared.cells import counted, number, tenths

_NOTHING = 0.05  # points


def origin(objective: Objective) -> str:
    return f"Learned from {counted(len(objective.decisions), 'past decision')}."


def sections(objective: Objective, top: int | None) -> list[Section]:
    short = [decision for decision in objective.decisions if decision[1] >= _NOTHING]
    if not short:
        return [
            Section("The decisions", [Text("Under these weights, every approved plan was the best that was found.")])
        ]
    mean = sum(shortfall for _, shortfall, _ in objective.decisions) / len(objective.decisions)
    summary = f"A better plan was found for {len(short):,} of the {counted(len(objective.decisions), 'decision')}."
    table = {
        "Decision": [name for name, _, _ in short],
        "Points short": [tenths(shortfall) for _, shortfall, _ in short],
        "A better plan had": [
            listed(f"{metric} {number(float(x), 5)}" for metric, x in (better or {}).items()) for _, _, better in short
        ],
    }
    meaning = "A plan that falls far short may have had a reason that the metrics or the constraints leave out."
    blocks = Text(f"{summary} On average a plan fell {tenths(mean)} points short."), Explanation(meaning)
    return [Section("The decisions that fit worst", [*blocks, Table(table, most=top)])]


def data(objective: Objective) -> dict[str, object]:
    keys = "name", "shortfall", "better_plan"
    return {"decisions": [dict(zip(keys, decision, strict=True)) for decision in objective.decisions]}
