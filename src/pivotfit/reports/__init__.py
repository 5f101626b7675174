"""A result is described once, as a `Document` (see `subjects/`), and each of `formats/` shows any document."""
