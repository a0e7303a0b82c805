"""The table editor."""
