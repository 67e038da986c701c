"""A package, so that the clusters that its tests share end with it."""
