"""Real imagery and labels, which are other people's and so are not in the repository."""

import os
from pathlib import Path

import pytest


def find_real_data(relative):
    root = os.environ.get("DEBRISLAB_DATA")
    return Path(root, relative).resolve() if root and Path(root, relative).exists() else None


def real_data(relative):
    """The path of a file or folder under DEBRISLAB_DATA; skips the test without it."""
    return find_real_data(relative) or pytest.skip(f"needs {relative} in the folder named by DEBRISLAB_DATA")
