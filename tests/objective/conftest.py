import pytest

from pivotfit.objective.diagnostics import resampling


@pytest.fixture
def few_resamples(monkeypatch):
    """For tests that do not depend on how exact the intervals are."""
    monkeypatch.setattr(resampling, "RESAMPLES", 24)
