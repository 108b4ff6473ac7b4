"""Opening and running a calibration file."""
