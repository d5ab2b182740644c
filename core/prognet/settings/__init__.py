"""The one settings model behind the study file, the window's forms and the report."""
