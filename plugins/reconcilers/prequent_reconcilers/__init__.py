"""Making totals and their parts add up."""
