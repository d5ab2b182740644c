"""Figures of the two papers’ further analyses."""
