"""A survey's database as a source of tables: what the experts were shown, and what they answered."""
