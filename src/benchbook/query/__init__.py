"""Queries: turns names and globs into listings and histories."""
