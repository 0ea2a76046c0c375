"""Counter definitions, how they are matched to measurements, and formulas for derived counters."""
