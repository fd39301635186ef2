import pytest


@pytest.fixture
def write(tmp_path):
    """Write text or bytes to a file in a fresh folder, and give its path."""

    def write(content, name="data"):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write
