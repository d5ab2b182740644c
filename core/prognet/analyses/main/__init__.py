"""The subjects of every run. Each module has one subject's tables, charts and methods text."""
