"""The figures, each from a `View`. One that does not apply to the run is None."""
