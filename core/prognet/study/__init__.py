"""A run, from its settings to its result and analyses, and the other jobs that a command starts."""
