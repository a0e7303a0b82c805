"""The Beliefs lens: a bar for each state, under the findings."""
