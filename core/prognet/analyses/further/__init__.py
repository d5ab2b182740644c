"""The analyses that a run may add. A module that defines `ANALYSIS` is one."""
