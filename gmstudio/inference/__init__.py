"""Answering questions with numbers: plans, kernels and the engine that runs them."""
