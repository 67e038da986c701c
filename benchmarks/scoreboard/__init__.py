"""Scores on public data, beside a plain baseline and the peers that are installed."""
