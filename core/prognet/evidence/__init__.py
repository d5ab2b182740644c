"""Whether a finding is real: cross-validation, permutation tests and validation cohorts."""
