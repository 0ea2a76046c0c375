"""benchbook's speed and accuracy, measured beside its peers. Run `python -m benchmarks --help`."""
