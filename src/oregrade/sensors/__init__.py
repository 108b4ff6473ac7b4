"""One reading to features, for fitting and predicting alike."""
