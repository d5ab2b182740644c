"""Quick questions to a finished result, for the window, the figures and the report."""
