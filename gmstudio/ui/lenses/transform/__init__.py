"""The Transform lens: a graph before and after, side by side."""
