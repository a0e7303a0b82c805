"""Figures of what a lens shows: SVG, PDF, PNG and TikZ files, the clipboard and the printer."""
