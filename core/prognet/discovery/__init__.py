"""From training patients to subnetworks and their scores: the screen, heat, and each source's search."""
