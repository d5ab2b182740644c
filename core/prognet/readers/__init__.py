"""Users' files as they come, turned into plain tables."""
