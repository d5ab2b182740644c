"""The Prognet window, and the command line that opens it."""
