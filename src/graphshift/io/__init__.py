"""Files to moments, and results to files."""
