"""The report of a learned objective."""
