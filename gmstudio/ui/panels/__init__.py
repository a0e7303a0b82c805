"""Panels that more than one lens shows."""
