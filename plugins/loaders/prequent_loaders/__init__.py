"""The built-in loader: from a file or a frame to series on a clock."""
