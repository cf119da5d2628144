"""The compiled parts of the statistical models, and what feeds them."""
