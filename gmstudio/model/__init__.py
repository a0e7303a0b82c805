"""Immutable values (variables, factors, models, projects) and the pure edits on them."""
