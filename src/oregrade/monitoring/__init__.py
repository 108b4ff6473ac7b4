"""Keeping a calibration right. Times are seconds since 1970 in UTC, and spans are seconds."""
