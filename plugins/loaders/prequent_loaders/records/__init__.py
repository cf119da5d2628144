"""From raw cells to typed rows, sorted by series and time."""
