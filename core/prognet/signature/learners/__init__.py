"""The ways to combine subnetwork scores into one. Each module defines its `LEARNERS`."""
