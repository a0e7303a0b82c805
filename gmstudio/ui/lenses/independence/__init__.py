"""The Independence lens: open and blocked paths, with the node responsible."""
