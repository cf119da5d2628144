"""The steps between a table and a model, each a history model that wraps the next."""
