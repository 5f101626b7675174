"""Any model on new rows: what it says of each, and why."""

from pivotfit.predicting.explanations import explain
from pivotfit.predicting.predictions import Predictions, predict

__all__ = ["Predictions", "explain", "predict"]
