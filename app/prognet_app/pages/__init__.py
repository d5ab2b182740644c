"""What every page has in common, and the pages that lead up to a run."""
