"""Rebuilds the built-in data from their packages: `python -m build_data`, run in resources/."""
