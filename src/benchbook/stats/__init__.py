"""Statistics on plain arrays: the change detector, the gate and significance tests."""
