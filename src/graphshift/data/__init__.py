"""What was measured: conditions, their moments, the rows that are kept, and checks on them."""
