"""A compiled simplex for kinked programs (`lp/kinked.py`). Other packages use only the names exported here."""

from pivotfit.solvers.simplex.maps import Box, KinkedMap, map
from pivotfit.solvers.simplex.optimum import Optimum, WarmSolver, solve
from pivotfit.solvers.simplex.parametric import Batch, Line, follow
from pivotfit.solvers.simplex.paths import KinkedPath, path
from pivotfit.solvers.simplex.pivot_log import Measure, Summaries
from pivotfit.solvers.simplex.ranging import ranges

__all__ = ["Batch", "Box", "KinkedMap", "KinkedPath", "Line", "Measure", "Optimum", "Summaries", "WarmSolver"]
__all__ += ["follow", "map", "path", "ranges", "solve"]
