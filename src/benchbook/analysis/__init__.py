"""Comparison, change detection and the gate: arrays in, verdicts out."""
