from pivotfit.objective.study import Study as Task  # noqa  TRANSITION
