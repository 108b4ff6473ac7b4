import imagecodecs
import numpy as np
import pytest
import tifffile
from PIL import ExifTags, Image, ImageOps

from oregrade.readers.photographs import read_photograph

DEEP = np.random.default_rng(0).integers(0, 65536, (6, 9, 4), dtype=np.uint16)
SHALLOW = (DEEP >> 8).astype(np.uint8)


@pytest.mark.parametrize("pixels", [DEEP, SHALLOW], ids=["16", "8"])
@pytest.mark.parametrize("channels", [1, 2, 3, 4])
def test_a_png_keeps_every_bit(tmp_path, pixels, channels):
    path = tmp_path / "a.png"
    path.write_bytes(imagecodecs.png_encode(pixels[..., :channels].copy()))
    found = read_photograph(path)
    assert np.array_equal(found.pixels, pixels[..., [0, 1, 2] if channels > 2 else [0, 0, 0]])
    if channels % 2:
        assert found.opaque is None
    else:
        assert np.array_equal(found.opaque, SHALLOW[..., channels - 1] > 127)


@pytest.mark.parametrize(
    "options", [{}, {"compression": "lzw"}, {"byteorder": ">"}, {"tile": (16, 16)}]
)
@pytest.mark.parametrize("channels", [[0], [0, 1, 2], [0, 1, 2, 3]])
def test_a_deep_tiff_keeps_every_bit(tmp_path, options, channels):
    tifffile.imwrite(tmp_path / "a.tif", DEEP[..., channels].squeeze(), **options)
    assert np.array_equal(read_photograph(tmp_path / "a.tif").pixels, DEEP[..., (channels * 3)[:3]])


def test_a_tiff_in_planes(tmp_path):
    planes = DEEP[..., :3].transpose(2, 0, 1)
    tifffile.imwrite(tmp_path / "a.tif", planes, photometric="rgb", planarconfig="separate")
    assert np.array_equal(read_photograph(tmp_path / "a.tif").pixels, DEEP[..., :3])


@pytest.mark.parametrize("orientation", range(1, 9))
def test_every_format_is_turned_upright_as_pillow_would(tmp_path, orientation):
    picture = Image.fromarray(SHALLOW[..., :3])
    exif = picture.getexif()
    exif[ExifTags.Base.Orientation] = orientation
    upright = np.asarray(ImageOps.exif_transpose(picture))
    for name in ("a.png", "a.tif"):
        picture.save(tmp_path / name, exif=exif)
        assert np.array_equal(read_photograph(tmp_path / name).pixels, upright)
    for channels in ([0], [0, 1, 2]):
        tag = (ExifTags.Base.Orientation, "H", 1, orientation)
        tifffile.imwrite(tmp_path / "b.tif", DEEP[..., channels].squeeze(), extratags=[tag])
        found = read_photograph(tmp_path / "b.tif").pixels >> 8
        assert np.array_equal(found[..., channels], upright[..., channels])
    picture.save(tmp_path / "a.jpg", exif=exif)
    with Image.open(tmp_path / "a.jpg") as saved:
        upright = ImageOps.exif_transpose(saved)
    assert np.array_equal(read_photograph(tmp_path / "a.jpg").pixels, upright)


def test_a_palette_gives_its_colours(tmp_path):
    Image.fromarray(SHALLOW[..., :3]).quantize().save(tmp_path / "a.png")
    assert np.array_equal(read_photograph(tmp_path / "a.png").pixels, SHALLOW[..., :3])


def test_a_damaged_picture_is_an_invalid_row_and_never_a_crash(calibration, frame, tmp_path):
    rng, pixels = np.random.default_rng(0), frame(size=8)
    deep = pixels.astype(np.uint16) * 257
    whole = [imagecodecs.png_encode(deep), imagecodecs.tiff_encode(deep, photometric="rgb")]
    whole.append(imagecodecs.jpeg8_encode(pixels))
    for kind, content in enumerate(whole):
        (tmp_path / f"cut{kind}.png").write_bytes(content[: len(content) // 2])
        for trial in range(30):
            spoilt = np.frombuffer(content, np.uint8).copy()
            spoilt[rng.integers(-150, 150, 2)] = rng.integers(0, 256, 2)
            (tmp_path / f"spoilt{kind}_{trial}.png").write_bytes(spoilt.tobytes())
    graded = calibration.predict(tmp_path)
    assert len(graded) == 93
    assert graded["status"][:3].to_list() == ["invalid"] * 3
