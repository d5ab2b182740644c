"""How work runs: progress, cancellation, threads, compiled kernels and safe writes."""
