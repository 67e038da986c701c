"""The paper's two-step method, and the verdict on what it finds."""
