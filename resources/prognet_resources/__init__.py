"""Built-in networks, gene sets, genes and example data."""
