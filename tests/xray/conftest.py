import numpy as np
import pytest
from PIL import Image

from oregrade.simulate.belt import write_belt_campaign


@pytest.fixture(scope="session")
def campaign(tmp_path_factory):
    """The folder of a simulated campaign, and its true rocks."""
    folder = tmp_path_factory.mktemp("campaign")
    return folder, write_belt_campaign(folder, frames=3)


@pytest.fixture
def discs():
    """Two images of even discs, each given as (x, y, radius), that absorb 1.0 and 0.6."""

    def images(*places, shape=(120, 300), noise=400, belt=50_000):
        y, x = np.indices(shape)
        rock = np.zeros(shape, bool)
        for across, along, radius in places:
            rock |= np.hypot(x - across, y - along) <= radius
        rng = np.random.default_rng(0)
        counts = [belt * np.exp(-a * rock) + rng.normal(0, noise, shape) for a in (1.0, 0.6)]
        return [np.clip(image, 0, 65535).astype(np.uint16) for image in counts]

    return images


@pytest.fixture
def save(tmp_path):
    def paths(images, names=("low.png", "high.png")):
        for image, name in zip(images, names, strict=True):
            (tmp_path / name).parent.mkdir(exist_ok=True)
            Image.fromarray(image).save(tmp_path / name)
        return [tmp_path / name for name in names]

    return paths


@pytest.fixture
def command(run):
    """`run`, for `oregrade xrt`."""
    return lambda *arguments: run("xrt", *arguments)
