"""What counters mean: their definitions, how those attach to measurements, and formulas."""
