"""Calibrate ore sensors against laboratory assays."""
