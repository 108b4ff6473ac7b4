"""Files and data frames to `Samples`."""
