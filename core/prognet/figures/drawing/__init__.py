"""Charts drawn with matplotlib, for files and for still images in the window."""
