"""How Pr and Nd ions in water absorb visible light. This is a model, and no measured spectrum.

Published: each band's position and squared matrix elements (calculated by Carnall, Fields and
Rajnak, 1968, as the AMELI project transcribes them), and one peak height for each ion (from the
reecon project's calibration, taking its cell as 1 cm and its ppm as mg/L).
Assumed: the Judd-Ofelt parameters, which set every other height, and the bands' shape and width.
"""

from dataclasses import dataclass

import numpy as np

from oregrade.samples import Floats

BAND_WIDTH = 12.0  # nm at half height, of a Gaussian


@dataclass(frozen=True)
class Ion:
    bands: dict[int, tuple[float, float, float]]  # nm, to U2, U4 and U6
    judd_ofelt: tuple[float, float, float]  # only their ratios matter
    peak: tuple[float, float]  # nm, and L/mol/cm there

    def absorptivity(self, nm: Floats) -> Floats:
        """Decadic, in L/mol/cm."""
        centres = np.array(list(self.bands))
        # A band's area over wavelength goes as its line strength times its wavelength.
        heights = np.array(list(self.bands.values())) @ self.judd_ofelt * centres
        where, measured = self.peak
        away = (np.append(nm, where)[:, None] - centres) / BAND_WIDTH
        spectrum = 0.5 ** (4 * away**2) @ heights
        return spectrum[:-1] * measured / spectrum[-1]


PRASEODYMIUM = Ion(
    {
        444: (0, 0.036, 0.136),
        465: (0.009, 0.052, 0.024),
        469: (0, 0.171, 0),
        483: (0, 0.173, 0),
        594: (0.003, 0.017, 0.052),
    },
    judd_ofelt=(30, 6, 30),
    peak=(444, 9.2),
)
NEODYMIUM = Ion(
    {
        432: (0, 0.037, 0),
        464: (0, 0.005, 0.008),
        470: (0, 0.019, 0),
        472: (0.001, 0.015, 0.014),
        476: (0, 0.005, 0.014),
        512: (0.005, 0.061, 0.041),
        524: (0.055, 0.157, 0.055),
        526: (0.007, 0, 0.031),
        577: (0.076, 0.185, 0.031),
        582: (0.898, 0.409, 0.036),
        624: (0, 0.003, 0.010),
        673: (0.001, 0.009, 0.042),
        737: (0.001, 0.042, 0.425),
        743: (0, 0.003, 0.235),
    },
    judd_ofelt=(1, 5, 8),
    peak=(740, 6.6),
)
