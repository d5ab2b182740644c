"""What several of the further analyses share."""
