"""The `prequent` command."""
