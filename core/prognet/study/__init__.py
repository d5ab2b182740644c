"""A whole study, from its settings to its result."""
