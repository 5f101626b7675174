"""Models on learned centres: `search` places the centres by descent, and `optimum` solves the program on them."""
