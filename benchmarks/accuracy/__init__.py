"""The accuracy table: python -m benchmarks.accuracy."""
