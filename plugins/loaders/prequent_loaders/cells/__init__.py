"""What one cell says: its text, its number or its date."""
