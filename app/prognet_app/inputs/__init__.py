"""From dropped files to cohorts: the drafts, their cards and their forms."""
