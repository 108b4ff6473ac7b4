"""A frame's picture with each rock outlined and numbered, to match rocks to assays."""

from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from oregrade.errors import InputError
from oregrade.files import atomic
from oregrade.sensors.xray.survey import Measured

GREYS = 64  # few enough that the belt's noise does not swell the file
WHOLE, CUT, TOUCHING, PAPER = range(GREYS, GREYS + 4)
INKS = ((0, 90, 181), (200, 40, 20), (150, 60, 170), (255, 255, 255))
PALETTE = [*np.repeat(np.linspace(0, 235, GREYS).astype(int), 3), *np.ravel(INKS)]


def draw_into(folder: Path, measured: Measured) -> None:
    """Write the picture under its frame's name."""
    if any(folder.resolve() == f.parent.resolve() for f in (measured.pair.low, measured.pair.high)):
        raise InputError(f"{folder} holds the frames. Give the pictures a folder of their own.")
    try:
        folder.mkdir(exist_ok=True)
    except OSError as error:
        raise InputError(f"Cannot make {folder}: {error.strerror}. Choose another.") from error
    draw(folder / f"{measured.pair.low.stem}.png", measured)


def draw(path: Path, measured: Measured) -> None:
    """Write a PNG in which cut rocks are red, touching ones purple and the rest blue."""
    frame, rocks = measured.frame, measured.rocks
    inks = np.select([frame.cut, frame.touching], [CUT, TOUCHING], WHOLE)
    shades = (np.clip(frame.transmission, 0, 1) * (GREYS - 1) + 0.5).astype(np.uint8)
    around = np.pad(frame.labels, 2)
    outline = np.zeros(shades.shape, bool)
    for beside in (around[:-4, 2:-2], around[4:, 2:-2], around[2:-2, :-4], around[2:-2, 4:]):
        outline |= beside != frame.labels
    outline &= frame.labels > 0
    shades[outline] = inks[frame.labels[outline] - 1]

    picture = Image.fromarray(shades)
    picture.putpalette(bytes(map(int, PALETTE)))
    pen = ImageDraw.Draw(picture)
    typical = np.median(np.sqrt(frame.runs.areas)) if len(rocks) else 0
    font = ImageFont.load_default(size=int(np.clip(typical / 2.5, 11, 48)))
    boxes = rocks.select("sample", "x", "y", "width", "height").iter_rows()
    for (sample, x, y, width, height), ink in zip(boxes, inks.tolist(), strict=True):
        left, top, right, bottom = font.getbbox(str(sample))
        across, down = (right - left) // 2 + 2, (bottom - top) // 2 + 2
        x = min(max(x + width // 2, across), picture.width - across - 1)
        y = min(max(y + height // 2, down), picture.height - down - 1)
        pen.rectangle((x - across, y - down, x + across, y + down), fill=PAPER)
        pen.text((x - across + 2 - left, y - down + 2 - top), str(sample), fill=ink, font=font)
    with atomic(path) as temporary:
        picture.save(temporary, "PNG", compress_level=1)
