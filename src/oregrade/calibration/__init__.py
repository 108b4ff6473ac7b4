"""From readings and assays to a validated calibration."""
