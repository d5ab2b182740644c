"""The built-in example, and simulated cohorts."""
