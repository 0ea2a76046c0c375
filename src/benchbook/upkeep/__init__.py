"""Looking after a book."""
