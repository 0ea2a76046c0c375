"""Measuring from Python."""
