"""The life of a job, and its two stores."""
