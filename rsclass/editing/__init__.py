"""Files that the studio edits: ROIs and labelled points, saved after each change."""
