"""What the columns and rows of a table mean: the way from a `Table` to conditions."""
