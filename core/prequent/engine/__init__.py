"""Running forecasters over folds: tuning, jobs, intervals and scores."""
