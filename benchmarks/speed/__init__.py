"""The speed table: each module yields its rows from `rows(quick)`."""
