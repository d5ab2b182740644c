"""The documented place of `own_subnetwork`."""

from prognet.analyses.own_subnetwork import own_subnetwork

__all__ = ["own_subnetwork"]
