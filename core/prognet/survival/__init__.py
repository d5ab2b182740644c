"""Cox models, survival curves and measures of prediction. A higher score means higher risk."""
