"""What a window model sees at each origin, using nothing after it."""
