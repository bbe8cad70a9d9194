"""The rows that bench/run measures."""
