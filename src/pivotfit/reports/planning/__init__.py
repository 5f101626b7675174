"""The reports on the planner's own program."""
