"""What each figure shows, and its drawing with matplotlib."""
