import pytest

import gmstudio as gm


@pytest.fixture
def opened(tmp_path):
    """The project in a file with this content. By default the name gives no hint of the format."""

    def opened(content, name="model.txt"):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return gm.load_project(tmp_path / name)

    return opened
