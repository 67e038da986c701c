"""The structured fit of H = f(S), its edge tests and its verdict."""
