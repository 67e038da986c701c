"""A job's life, and the two stores that keep it."""
