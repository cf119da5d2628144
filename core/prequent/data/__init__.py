"""From a file or a frame to series on a clock."""
