"""The reports of kernel models: a classifier, a detector, a path and a map."""
