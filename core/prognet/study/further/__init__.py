"""The papers' further analyses, each of which starts from a study's result."""
