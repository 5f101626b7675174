"""The ways to show a `Document`. None of them knows a subject."""
