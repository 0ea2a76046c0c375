"""Putting the book's series to the analysis: comparisons, changes, the gate and notes."""
