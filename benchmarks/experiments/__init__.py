"""Each kind of experiment against its target, with the peers beside it."""
