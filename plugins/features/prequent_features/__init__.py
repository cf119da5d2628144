"""Further inputs for window models."""
