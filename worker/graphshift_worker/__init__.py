"""The worker: it takes jobs from the store, and solves each in a process of its own."""
