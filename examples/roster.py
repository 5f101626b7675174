"""A simulated week on a small ward, and a solver for it. Use it as a pattern for your own.

In Python, `solve` is the optimiser. On the command line, give --solver "python examples/roster.py".
"""

import json
import random
import sys

import highspy

NURSES = [f"Nurse {number}" for number in range(1, 9)]
DAYS = ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"]
SHIFTS = ["early", "late"]
CONTRACT = 4  # shifts a week
METRICS = ["uncovered", "overtime", "denied", "quick_returns", "split_weekends"]


def solve(costs, week=0):
    """The roster with the least total cost, for a cost of each metric. Each week has its own demand and requests."""
    simulated = random.Random(week)
    model = highspy.Highs()
    model.silent()
    works = {(nurse, day, shift): model.addBinary() for nurse in NURSES for day in range(7) for shift in SHIFTS}
    totals = dict.fromkeys(METRICS, 0)

    def count(metric, excess):
        """Add to the metric by how much `excess` is above 0."""
        amount = model.addVariable()
        model.addConstr(amount >= excess)
        totals[metric] += amount

    for day in range(7):
        for shift in SHIFTS:
            count("uncovered", simulated.choice([3, 4]) - sum(works[nurse, day, shift] for nurse in NURSES))
    for nurse in NURSES:
        on_duty = [works[nurse, day, "early"] + works[nurse, day, "late"] for day in range(7)]
        model.addConstrs(shifts <= 1 for shifts in on_duty)
        model.addConstr(sum(on_duty) <= 6)
        count("overtime", sum(on_duty) - CONTRACT)
        count("split_weekends", on_duty[5] - on_duty[6])
        count("split_weekends", on_duty[6] - on_duty[5])
        for day in range(7):
            for shift in SHIFTS:
                if simulated.random() < 0.6:  # the nurse has asked not to work this shift
                    count("denied", works[nurse, day, shift])
        for day in range(6):  # a late shift, and then an early one
            count("quick_returns", works[nurse, day, "late"] + works[nurse, day + 1, "early"] - 1)

    model.minimize(sum(costs[metric] * total for metric, total in totals.items()))
    worked = {key for key, value in model.vals(works).items() if value > 0.5}
    rows = [[nurse, *("".join(s for s in SHIFTS if (nurse, d, s) in worked) for d in range(7))] for nurse in NURSES]
    return {metric: round(model.val(total)) for metric, total in totals.items()} | {"table": [["", *DAYS], *rows]}


if __name__ == "__main__":
    print(json.dumps(solve(json.load(sys.stdin), *map(int, sys.argv[1:]))))
