"""Algorithms on structure alone. They return their reasons as plain records."""
