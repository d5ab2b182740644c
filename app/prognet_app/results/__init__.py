"""The pages that explore, validate and report a run."""
