"""Units of concentration."""

PPM_PER_UNIT = {"%": 1e4, "ppm": 1.0, "g/t": 1.0, "ppb": 1e-3}


def conversion(unit: str | None, wanted: str | None) -> float | None:
    """The factor from `unit` to `wanted`: 1 if either is unstated, None if there is none."""
    if unit is None or wanted is None or unit == wanted:
        return 1.0
    if unit in PPM_PER_UNIT and wanted in PPM_PER_UNIT:
        return PPM_PER_UNIT[unit] / PPM_PER_UNIT[wanted]
    return None
