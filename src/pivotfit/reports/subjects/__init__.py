"""One module for each kind of result. Its `describe` returns a `Document`, and knows no format."""
