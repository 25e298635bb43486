import pytest

from foldwise.config.dataset import DatasetConfig
from foldwise.errors import InputError
from foldwise.read import read_dataset


@pytest.fixture
def write(tmp_path):
    def write(content, name="t.csv"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


@pytest.fixture
def read(write):
    """Read a path, or the content of a file, as the dataset `d` with the target `y`."""

    def read(source, /, **config):
        path = write(source) if isinstance(source, str | bytes) else source
        return read_dataset("d", DatasetConfig(**{"path": str(path), "target": "y", **config}))

    return read


@pytest.fixture
def refusal(read):
    def refusal(source, /, **config):
        with pytest.raises(InputError) as caught:
            read(source, **config)
        return str(caught.value)

    return refusal
