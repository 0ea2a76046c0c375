"""Answering questions: from names and globs to listings and histories."""
