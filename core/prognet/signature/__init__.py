"""One frozen model over the subnetworks, and the scoring of new patients."""
