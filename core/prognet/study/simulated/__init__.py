"""The parts from which simulated cohorts are made."""
