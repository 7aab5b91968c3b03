"""Other people's programs, which some tests compare with or run behind. CI has them all."""

import os
import shutil

import pytest


def lacking(what):
    (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {what}")


def find_program(name, package):
    return shutil.which(name) or shutil.which(name, path="/usr/sbin") or lacking(f"Debian's {package}")
