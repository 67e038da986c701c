"""How far to trust a fit: confidence, the listed edges and the verdict."""
