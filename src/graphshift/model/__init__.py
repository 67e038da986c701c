"""The model y = f(S) x: its families, constraints and parameters, and the terms that fit it."""
