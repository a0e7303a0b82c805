"""The Junction tree lens: the algorithm step by step, with the real numbers."""
