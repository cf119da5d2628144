"""From files and frames to the raw cells of the columns that a run uses."""
