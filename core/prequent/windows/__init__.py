"""From a panel to the inputs at each origin, using nothing after it."""
