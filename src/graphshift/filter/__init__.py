"""Covariances to the filter H."""
