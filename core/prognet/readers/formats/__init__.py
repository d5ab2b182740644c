"""One module for each named format. Its `FORMAT` recognises, describes and reads the files."""
