"""Clinical columns as covariates."""
