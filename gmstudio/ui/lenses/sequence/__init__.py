"""The Sequence lens: a hidden Markov model at work on a sequence."""
