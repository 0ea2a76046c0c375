"""Maintenance of a book: remove, rename, reingest, merge, verify and backup."""
