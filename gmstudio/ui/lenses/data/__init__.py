"""The Data lens: cases from a file, learning from them, and checking the model against them."""
