"""An open document, its undo stack and its background work. Nothing below this layer knows Qt."""
