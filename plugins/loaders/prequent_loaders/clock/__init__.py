"""From rows to the steps of a clock."""
