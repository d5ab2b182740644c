"""What a run found, and the patients, genes and training fit behind it."""
