"""Gene networks, pathway modules and HotNet2's heat diffusion."""
