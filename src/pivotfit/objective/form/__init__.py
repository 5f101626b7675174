"""The form of an objective, as the answers show it: which way each metric runs, and which criteria interact."""
