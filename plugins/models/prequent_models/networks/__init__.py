"""Neural networks in Flax. Each plugin describes its layers, and all share one trainer."""
