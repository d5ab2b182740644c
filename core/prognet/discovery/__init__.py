"""From training patients to subnetworks: screen, heat, diffusion and pathway ranking."""
