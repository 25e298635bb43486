"""What is learned from out-of-fold predictions: calibration, thresholds and intervals."""
