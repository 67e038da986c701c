"""Where a fit starts: sparse networks read off an estimate of H that assumes no structure."""
