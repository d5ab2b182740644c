"""The compiled inner loops of diffusion and rewiring. They check no bounds: call them through wrappers."""
