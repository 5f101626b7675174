"""The report of camps."""
