import pytest

from oregrade.readers.instruments import read_instruments
from oregrade.readers.options import ReadOptions


@pytest.fixture
def read(tmp_path):
    """Write a file, and read it."""

    def write_and_read(name, data, **options):
        (tmp_path / name).write_bytes(data)
        return read_instruments(tmp_path / name, ReadOptions(**options))

    return write_and_read


@pytest.fixture
def read_folder(tmp_path):
    """Write files, and read the folder that holds them."""

    def write_and_read(files, **options):
        for name, data in files.items():
            (tmp_path / name).write_bytes(data)
        return read_instruments(tmp_path, ReadOptions(**options))

    return write_and_read
