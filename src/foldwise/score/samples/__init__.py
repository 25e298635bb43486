"""What metrics are computed on: predictions, in subsets such as splits and resamples."""
