"""What a model says about each row of a table."""

from pivotfit.predicting import Predictions
from pivotfit.reports.document import Document, Section, Table, Text, records
from pivotfit.reports.shared.cells import counted

_SHOWN = 50  # rows on a terminal


def describe(predictions: Predictions) -> Document:
    rows = len(next(iter(predictions.values())))
    hidden = ("part ", "baseline", "decision") if "why" in predictions else ()  # the words need the room
    shown = {name: cells for name, cells in predictions.items() if not name.startswith(hidden)}
    notes = [Text(note, aside=True) for note in predictions.notes if not note.startswith("Market shares")]
    shares = predictions.market_shares or {}
    by_option = Table({"Option": list(shares), "Share": list(shares.values())}, bars="Share")
    more = {"Market shares": lambda: {"option": list(shares), "share": list(shares.values())}} if shares else {}
    return Document(
        "Predictions",
        headline=_headline(predictions, rows),
        sections=[
            Section("", [Table(shown, most=_SHOWN), *notes]),
            Section("Market shares", [by_option]) if shares else None,
        ],
        data=lambda: {"predictions": records(predictions)} | ({"market_shares": shares} if shares else {}),
        sheets={"Predictions": lambda: predictions} | more,
    )


def _headline(predictions: Predictions, rows: int) -> str:
    if "outlier" in predictions:
        return f"{counted(int(predictions['outlier'].sum()), 'outlier')} in {counted(rows, 'row')}."
    return f"{counted(rows, 'row')}, in the table's order."
