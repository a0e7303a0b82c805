import os
from pathlib import Path

import pytest

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")


@pytest.fixture(scope="session")
def shared():
    """The folder of other people's networks, answers and files, which is not part of the project."""
    if not os.environ.get("GMSTUDIO_CORPUS"):
        pytest.skip("GMSTUDIO_CORPUS is not set")
    return Path(os.environ["GMSTUDIO_CORPUS"])
