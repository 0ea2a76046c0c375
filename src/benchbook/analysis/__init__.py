"""Applies `stats` to a book's series: check, compare, changes, evidence and notes."""
