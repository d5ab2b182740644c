"""A result as tables of numbers."""
