"""The tables, and every read and write of them. No other package contains SQL."""
