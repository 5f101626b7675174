"""What subjects and formats share: how values are written, and the style of figures."""
