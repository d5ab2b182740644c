"""The steps of a run, from loading its networks to judging what it found."""
