"""Clinical tables joined into one typed row for each patient."""
