"""Finding the patients who appear twice, and counting each once."""
