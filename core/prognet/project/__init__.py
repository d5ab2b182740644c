"""The project file, which keeps data, settings and results together."""
