"""Patients with their outcomes, clinical variables and omics layers, joined and accounted for."""
