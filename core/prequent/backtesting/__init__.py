"""Running forecasters over folds, and scoring them."""
