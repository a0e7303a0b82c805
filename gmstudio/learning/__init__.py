"""Learning tables and structure from cases."""
