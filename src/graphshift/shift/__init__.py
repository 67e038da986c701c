"""The filter H to the shift S: the convex programs."""
