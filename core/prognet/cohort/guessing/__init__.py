"""What dropped files are, and the settings that they suggest."""
